// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics --tosa-validate

func.func @abs(%a: tensor<1x1x1x1x1x1xf32>) {
  %0 = tosa.abs %a : (tensor<1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1xf32>
  return
}

// -----

func.func @abs(%a: tensor<1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{exceeds level 8k: the rank is 7, over MAX_RANK = 6}}
  %0 = tosa.abs %a : (tensor<1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @abs(%a: tensor<536870912xf32>) {
  // expected-error @below {{tensor<536870912xf32> has 2147483648 bytes, and must have under 2**31}}
  %0 = tosa.abs %a : (tensor<536870912xf32>) -> tensor<536870912xf32>
  return
}

// -----

func.func @abs(%a: tensor<?xf32>) {
  // expected-error @below {{uses tensor<?xf32>, but level 8k needs static shapes}}
  %0 = tosa.abs %a : (tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @identity(%a: tensor<2xui8>) {
  // expected-error @below {{uses the type ui8, which TOSA 1.0 does not have}}
  %0 = tosa.identity %a : (tensor<2xui8>) -> tensor<2xui8>
  return
}

// -----

func.func @identity(%a: tensor<2x!quant.uniform<i8:f32,0.5>>) {
  // expected-error @below {{uses a quantized type, which TOSA 1.0 does not have; it takes plain i8}}
  %0 = tosa.identity %a : (tensor<2x!quant.uniform<i8:f32,0.5>>) -> tensor<2x!quant.uniform<i8:f32,0.5>>
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  %s1 = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{has a size of -1}}
  %0 = tosa.reshape %a, %s1 : (tensor<6xf32>, !tosa.shape<2>) -> tensor<3x2xf32>
  return
}

// -----

func.func @resize(%a: tensor<1x2x1x1xf32>) {
  %s1 = tosa.const_shape {values = dense<[257, 1, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %s2 = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %s3 = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{scale_y_n / scale_y_d is 257, over MAX_SCALE = 256}}
  %0 = tosa.resize %a, %s1, %s2, %s3 {mode = NEAREST_NEIGHBOR} : (tensor<1x2x1x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x258x1x1xf32>
  return
}

// -----

// Every violation is reported, not just the first.
func.func @not_tosa(%x: tensor<1x2x2x1xf32>, %scale: !tosa.shape<4>, %zeros: !tosa.shape<2>) {
  // expected-error @below {{'tosa_ext.resize' op is not a TOSA 1.0 operator}}
  %0 = tosa_ext.resize %x, %scale, %zeros, %zeros {mode = NEAREST_NEIGHBOR} : (tensor<1x2x2x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2x2x1xf32>
  // expected-error @below {{'tensor.cast' op is not a TOSA 1.0 operator}}
  %1 = tensor.cast %x : tensor<1x2x2x1xf32> to tensor<*xf32>
  // expected-error @below {{needs operand 1, a !tosa.shape<2>, to come from tosa.const_shape}}
  %2 = tosa.reshape %x, %zeros : (tensor<1x2x2x1xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  return
}

// -----

// expected-error @below {{uses the type f64}}
func.func @only_passed_on(%x: tensor<2xf64>) -> tensor<2xf64> {
  return %x : tensor<2xf64>
}

// -----

func.func @captures(%c: tensor<i1>) {
  // expected-error @below {{uses an outer value in region 1}}
  %0 = tosa.cond_if %c (%a = %c) : tensor<i1> (tensor<i1>) -> tensor<i1> {
  ^bb0(%a: tensor<i1>):
    tosa.yield %a : tensor<i1>
  } else {
  ^bb0(%a: tensor<i1>):
    tosa.yield %c : tensor<i1>
  }
  return
}
