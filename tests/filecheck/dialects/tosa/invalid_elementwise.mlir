// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p 'tosa-validate{level=none}'

func.func @add(%a: tensor<2xi8>, %b: tensor<2xi8>) {
  // expected-error @below {{does not support the types i8 -> i8; TOSA 1.0 has i32 -> i32, f16 -> f16}}
  %0 = tosa.add %a, %b : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @add(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  // expected-error @below {{inputs must have one element type, got f32 and f16}}
  %0 = tosa.add %a, %b : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return
}

// -----

func.func @add(%a: tensor<2x3xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{the inputs' ranks must agree, got 2 and 1}}
  %0 = tosa.add %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @add(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @below {{the inputs' ranks must agree, got 1 and 0}}
  %0 = tosa.add %a, %b : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @sub(%a: tensor<2x3xf32>, %b: tensor<?x2xf32>) {
  // expected-error @below {{shapes [2, 3] and [?, 2] do not broadcast: 3 against 2}}
  %0 = tosa.sub %a, %b : (tensor<2x3xf32>, tensor<?x2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @sub(%a: tensor<1x3xf32>, %b: tensor<1x3xf32>) {
  // expected-error @below {{is incompatible with the inferred type tensor<1x3xf32>}}
  %0 = tosa.sub %a, %b : (tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @abs(%a: tensor<0x3xf32>) {
  // expected-error @below {{input must not be empty, got shape [0, 3]}}
  %0 = tosa.abs %a : (tensor<0x3xf32>) -> tensor<0x3xf32>
  return
}

// -----

func.func @exp(%a: tensor<2xi32>) {
  // expected-error @below {{does not support the types i32 -> i32}}
  %0 = tosa.exp %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @exp(%a: tensor<2xf32>) {
  // expected-error @below {{is incompatible with the inferred type tensor<2xf32>}}
  %0 = tosa.exp %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @greater(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{is incompatible with the inferred type tensor<2xi1>}}
  %0 = tosa.greater %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @mul(%a: tensor<2xi8>, %b: tensor<2xi8>, %c: tensor<1xi8>) {
  // expected-error @below {{does not support the types i8 -> i8}}
  %0 = tosa.mul %a, %b, %c : (tensor<2xi8>, tensor<2xi8>, tensor<1xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @mul(%a: tensor<2xi32>, %b: tensor<2xi32>, %c: tensor<1xi32>) {
  // expected-error @below {{shift must be i8, got i32}}
  %0 = tosa.mul %a, %b, %c : (tensor<2xi32>, tensor<2xi32>, tensor<1xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @mul(%a: tensor<2xi32>, %b: tensor<2xi32>, %c: tensor<2xi8>) {
  // expected-error @below {{shift must have shape [1], got [2]}}
  %0 = tosa.mul %a, %b, %c : (tensor<2xi32>, tensor<2xi32>, tensor<2xi8>) -> tensor<2xi32>
  return
}

// -----

func.func @mul(%a: tensor<2xi32>, %b: tensor<2xi32>) {
  %c2 = "tosa.const"() <{values = dense<64> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @below {{shift must be in [0, 63], got 64}}
  %0 = tosa.mul %a, %b, %c2 : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>
  return
}

// -----

func.func @mul(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  %c2 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @below {{shift must be 0 unless the inputs are i32, got 1}}
  %0 = tosa.mul %a, %b, %c2 : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  return
}

// -----

func.func @arithmetic_right_shift(%a: tensor<2xi8>, %b: tensor<2xi8>) {
  // expected-error @below {{requires attribute 'round'}}
  %0 = tosa.arithmetic_right_shift %a, %b : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @negate(%a: tensor<2xi16>) {
  %c1 = "tosa.const"() <{values = dense<1> : tensor<1xi16>}> : () -> tensor<1xi16>
  %c2 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-error @below {{input1_zp must be 0 for i16, got 1}}
  %0 = tosa.negate %a, %c1, %c2 : (tensor<2xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<2xi16>
  return
}

// -----

func.func @negate(%a: tensor<2xf32>) {
  %c1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %c2 = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @below {{output_zp must be 0 for f32, got 2.0}}
  %0 = tosa.negate %a, %c1, %c2 : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @negate(%a: tensor<2xi8>, %b: tensor<1xi32>, %c: tensor<1xi8>) {
  // expected-error @below {{must have one element type, got i8 and i32}}
  %0 = tosa.negate %a, %b, %c : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @clamp(%a: tensor<2xi8>) {
  // expected-error @below {{min_val must not exceed max_val, got 3 > 2}}
  %0 = tosa.clamp %a {min_val = 3 : i8, max_val = 2 : i8} : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @clamp(%a: tensor<2xf32>) {
  // expected-error @below {{min_val and max_val must not be NaN}}
  %0 = tosa.clamp %a {min_val = 0x7FC00000 : f32, max_val = 2.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @clamp(%a: tensor<2xf16>) {
  // expected-error @below {{min_val must have the input's element type f16}}
  %0 = tosa.clamp %a {min_val = 0.0 : f32, max_val = 2.0 : f32} : (tensor<2xf16>) -> tensor<2xf16>
  return
}

// -----

func.func @maximum(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{did you mean 'nan_mode'?}}
  %0 = tosa.maximum %a, %b {nan_mod = 1} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @select(%a: tensor<2xi8>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  // expected-error @below {{the condition must be i1, got i8}}
  %0 = tosa.select %a, %b, %c : (tensor<2xi8>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @select(%a: tensor<2xi1>, %b: tensor<2xf32>, %c: tensor<2xi32>) {
  // expected-error @below {{input2 and input3 must have one element type}}
  %0 = tosa.select %a, %b, %c : (tensor<2xi1>, tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @select(%a: tensor<3xi1>, %b: tensor<1xf32>, %c: tensor<2xf32>) {
  // expected-error @below {{do not broadcast: 3 against 2}}
  %0 = tosa.select %a, %b, %c : (tensor<3xi1>, tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @reduce_sum(%a: tensor<2x3xf32>) {
  // expected-error @below {{axis must be in [0, 2), got 2}}
  %0 = tosa.reduce_sum %a {axis = 2 : i32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @reduce_max(%a: tensor<*xf32>) {
  // expected-error @below {{axis must be in [0, rank), got -1}}
  %0 = tosa.reduce_max %a {axis = -1 : i32} : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reduce_any(%a: tensor<i1>) {
  // expected-error @below {{axis must be in [0, 0), got 0}}
  %0 = tosa.reduce_any %a {axis = 0 : i32} : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @reduce_min(%a: tensor<2x3xi8>) {
  // expected-error @below {{is incompatible with the inferred type tensor<2x1xi8>}}
  %0 = tosa.reduce_min %a {axis = 1 : i32} : (tensor<2x3xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @reduce_product(%a: tensor<2xi32>) {
  // expected-error @below {{does not support the types i32 -> i32}}
  %0 = tosa.reduce_product %a {axis = 0 : i32} : (tensor<2xi32>) -> tensor<1xi32>
  return
}
