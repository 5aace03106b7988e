// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p 'tosa-validate{level=none}'

func.func @concat(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{axis must be in [0, 1), got 1}}
  %0 = tosa.concat %a, %b {axis = 1 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @concat(%a: tensor<2xf32>, %b: tensor<2x1xf32>) {
  // expected-error @below {{the inputs' ranks must agree, got 1 and 2}}
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2xf32>, tensor<2x1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @concat(%a: tensor<2x2xf32>, %b: tensor<2x3xf32>) {
  // expected-error @below {{the inputs' sizes along axis 1 must agree, got 2 and 3}}
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @concat(%a: tensor<2xf32>, %b: tensor<2xi8>) {
  // expected-error @below {{inputs must have one element type}}
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2xf32>, tensor<2xi8>) -> tensor<4xf32>
  return
}

// -----

func.func @concat(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{inferred type tensor<4xf32>}}
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @pad(%a: tensor<2xf32>, %c: tensor<1xf32>) {
  %s1 = tosa.const_shape {values = dense<[-1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{padding must not be negative, got [-1, 1]}}
  %0 = tosa.pad %a, %s1, %c : (tensor<2xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @pad(%a: tensor<2x2xf32>, %c: tensor<1xf32>) {
  %s1 = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{padding must have 4 entries for rank 2, got 2}}
  %0 = tosa.pad %a, %s1, %c : (tensor<2x2xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @pad(%a: tensor<2xf32>, %c: tensor<1xi8>) {
  %s1 = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{input1 and pad_const must have one element type}}
  %0 = tosa.pad %a, %s1, %c : (tensor<2xf32>, !tosa.shape<2>, tensor<1xi8>) -> tensor<3xf32>
  return
}

// -----

func.func @pad(%a: tensor<2xf32>, %c: tensor<f32>) {
  %s1 = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{pad_const must have shape [1], got []}}
  %0 = tosa.pad %a, %s1, %c : (tensor<2xf32>, !tosa.shape<2>, tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @pad(%a: tensor<f32>, %c: tensor<1xf32>) {
  %s1 = tosa.const_shape {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
  // expected-error @below {{input must have at least rank 1}}
  %0 = tosa.pad %a, %s1, %c : (tensor<f32>, !tosa.shape<0>, tensor<1xf32>) -> tensor<f32>
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  %s1 = tosa.const_shape {values = dense<[2, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{cannot reshape [6], of 6 elements, to [2, 4]}}
  %0 = tosa.reshape %a, %s1 : (tensor<6xf32>, !tosa.shape<2>) -> tensor<2x4xf32>
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  %s1 = tosa.const_shape {values = dense<[-1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{cannot reshape [6], of 6 elements, to [-1, 4]}}
  %0 = tosa.reshape %a, %s1 : (tensor<6xf32>, !tosa.shape<2>) -> tensor<?x4xf32>
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  %s1 = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{at most one size may be -1}}
  %0 = tosa.reshape %a, %s1 : (tensor<6xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape(%a: tensor<?xf32>) {
  %s1 = tosa.const_shape {values = dense<[0, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{sizes must be positive or -1}}
  %0 = tosa.reshape %a, %s1 : (tensor<?xf32>, !tosa.shape<2>) -> tensor<?x2xf32>
  return
}

// -----

func.func @reshape(%a: tensor<6xi48>) {
  %s1 = tosa.const_shape {values = dense<[6]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @below {{does not support the types i48 -> i48}}
  %0 = tosa.reshape %a, %s1 : (tensor<6xi48>, !tosa.shape<1>) -> tensor<6xi48>
  return
}

// -----

func.func @reverse(%a: tensor<2xf32>) {
  // expected-error @below {{axis must be in [0, 1), got 1}}
  %0 = tosa.reverse %a {axis = 1 : i32} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @slice(%a: tensor<4xf32>) {
  %s1 = tosa.const_shape {values = dense<[-1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %s2 = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @below {{start must not be negative, got -1 on axis 0}}
  %0 = tosa.slice %a, %s1, %s2 : (tensor<4xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
  return
}

// -----

func.func @slice(%a: tensor<4xf32>) {
  %s1 = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %s2 = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @below {{size must be positive, got 0 on axis 0}}
  %0 = tosa.slice %a, %s1, %s2 : (tensor<4xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<?xf32>
  return
}

// -----

func.func @slice(%a: tensor<4xf32>) {
  %s1 = tosa.const_shape {values = dense<[3]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %s2 = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @below {{start + size must be within the input, got 3 + 2 > 4 on axis 0}}
  %0 = tosa.slice %a, %s1, %s2 : (tensor<4xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
  return
}

// -----

func.func @slice(%a: tensor<*xf32>) {
  %s1 = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %s2 = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{size must have 1 entries for rank 1, got 2}}
  %0 = tosa.slice %a, %s1, %s2 : (tensor<*xf32>, !tosa.shape<1>, !tosa.shape<2>) -> tensor<*xf32>
  return
}

// -----

func.func @tile(%a: tensor<2xf32>) {
  %s1 = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @below {{multiples must be positive, got [0]}}
  %0 = tosa.tile %a, %s1 : (tensor<2xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return
}

// -----

func.func @tile(%a: tensor<2xf32>) {
  %s1 = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @below {{multiples must have 1 entries for rank 1, got 2}}
  %0 = tosa.tile %a, %s1 : (tensor<2xf32>, !tosa.shape<2>) -> tensor<4xf32>
  return
}

// -----

func.func @tile(%a: tensor<2xf32>) {
  %s1 = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @below {{inferred type tensor<4xf32>}}
  %0 = tosa.tile %a, %s1 : (tensor<2xf32>, !tosa.shape<1>) -> tensor<6xf32>
  return
}

// -----

func.func @transpose(%a: tensor<2x2xf32>) {
  // expected-error @below {{perms must be a permutation, got [0, 0]}}
  %0 = tosa.transpose %a {perms = array<i32: 0, 0>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @transpose(%a: tensor<2x2x2xf32>) {
  // expected-error @below {{input must have rank 2}}
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return
}

// -----

func.func @gather(%a: tensor<1x4x2xf32>, %b: tensor<1x3xi8>) {
  // expected-error @below {{indices must be i32, got i8}}
  %0 = tosa.gather %a, %b : (tensor<1x4x2xf32>, tensor<1x3xi8>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @gather(%a: tensor<1x4x2xf32>, %b: tensor<2x3xi32>) {
  // expected-error @below {{the batch of values and of indices must agree, got 1 and 2}}
  %0 = tosa.gather %a, %b : (tensor<1x4x2xf32>, tensor<2x3xi32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @gather(%a: tensor<4x2xf32>, %b: tensor<1x3xi32>) {
  // expected-error @below {{values must have rank 3}}
  %0 = tosa.gather %a, %b : (tensor<4x2xf32>, tensor<1x3xi32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @scatter(%a: tensor<1x2x2xf32>, %b: tensor<1x3xi32>, %c: tensor<1x3x2xf32>) {
  // expected-error @below {{indices must not repeat, but there are 3 for 2 rows}}
  %0 = tosa.scatter %a, %b, %c : (tensor<1x2x2xf32>, tensor<1x3xi32>, tensor<1x3x2xf32>) -> tensor<1x2x2xf32>
  return
}

// -----

func.func @scatter(%a: tensor<1x4x2xf32>, %b: tensor<1x3xi32>, %c: tensor<1x2x2xf32>) {
  // expected-error @below {{the number of indices and of input rows must agree, got 3 and 2}}
  %0 = tosa.scatter %a, %b, %c : (tensor<1x4x2xf32>, tensor<1x3xi32>, tensor<1x2x2xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @scatter(%a: tensor<1x4x2xf32>, %b: tensor<1x3xi32>, %c: tensor<1x3x5xf32>) {
  // expected-error @below {{the channels of values and of input must agree, got 2 and 5}}
  %0 = tosa.scatter %a, %b, %c : (tensor<1x4x2xf32>, tensor<1x3xi32>, tensor<1x3x5xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @scatter(%a: tensor<1x4x2xf32>, %b: tensor<1x3xi32>, %c: tensor<2x3x2xf32>) {
  // expected-error @below {{the batch of values and of input must agree, got 1 and 2}}
  %0 = tosa.scatter %a, %b, %c : (tensor<1x4x2xf32>, tensor<1x3xi32>, tensor<2x3x2xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

// expected-error@+1 {{over the limit of 32}}
func.func private @f(!tosa.shape<100000000000>)
