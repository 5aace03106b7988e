// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p 'tosa-validate{level=none}'

func.func @rank(%x: tensor<4x4x3xf32>) {
  // expected-error @+1 {{input must have rank 4, got shape [4, 4, 3]}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<4x4x3xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @types(%x: tensor<1x4x4x3xi32>) {
  // expected-error @+1 {{does not support the types i32 -> i32}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xi32>) -> tensor<1x2x2x3xi32>
  return
}

// -----

func.func @accumulator(%x: tensor<1x4x4x3xf32>, %izp: tensor<1xf32>, %ozp: tensor<1xf32>) {
  // expected-error @+1 {{does not support the types f32 -> f32 (acc f16)}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f16, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @kernel(%x: tensor<1x4x4x3xf32>) {
  // expected-error @+1 {{kernel must be at least 1, got [0, 2]}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 0, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @stride(%x: tensor<1x4x4x3xf32>, %izp: tensor<1xf32>, %ozp: tensor<1xf32>) {
  // expected-error @+1 {{stride must be at least 1, got [2, 0]}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 0>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @wide_stride(%x: tensor<1x4x4x3xf32>, %izp: tensor<1xf32>, %ozp: tensor<1xf32>) {
  // expected-error @+1 {{stride must fit in i32}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2147483648>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @negative_pad(%x: tensor<1x4x4x3xf32>) {
  // expected-error @+1 {{pad must be at least 0, got [0, -1, 0, 0]}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, -1, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @pad_of_a_whole_window(%x: tensor<1x4x4x3xf32>, %izp: tensor<1xf32>, %ozp: tensor<1xf32>) {
  // expected-error @+1 {{pad must be less than the kernel [2, 2], got [0, 0, 2, 0]}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 2, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @inexact(%x: tensor<1x4x5x3xf32>) {
  // expected-error @+1 {{along x, the padded input (5) less the kernel's extent (2) must be a multiple of stride_x (2)}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x5x3xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @kernel_past_input(%x: tensor<1x4x4x3xf32>) {
  // expected-error @+1 {{along y, the padded input (4) less the kernel's extent (6) must not be negative}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 6, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @result(%x: tensor<1x4x4x3xf32>) {
  // expected-error @+1 {{incompatible with the inferred type tensor<1x2x2x3xf32>}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x4xf32>
  return
}

// -----

func.func @input_zp(%x: tensor<1x4x4x3xf32>, %ozp: tensor<1xf32>) {
  %izp = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{input_zp must be 0 for f32, got 1.0}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @output_zp(%x: tensor<1x4x4x3xf32>, %izp: tensor<1xf32>) {
  %ozp = "tosa.const"() <{values = dense<0x7FC00000> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{output_zp must be 0 for f32, got nan}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @zero_point_shape(%x: tensor<1x4x4x3xf32>, %izp: tensor<2xf32>, %ozp: tensor<1xf32>) {
  // expected-error @+1 {{input_zp must have shape [1], got [2]}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<2xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @zero_point_type(%x: tensor<1x4x4x3xf32>, %izp: tensor<1xi8>, %ozp: tensor<1xf32>) {
  // expected-error @+1 {{input_zp and its tensor must have one element type}}
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<1xi8>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @argmax_axis(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis must be in [0, 2), got 2}}
  %y = tosa.argmax %x {axis = 2 : i32}
      : (tensor<2x3xf32>) -> tensor<2xi32>
  return
}

// -----

func.func @argmax_negative_axis(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis must be in [0, 2), got -1}}
  %y = tosa.argmax %x {axis = -1 : i32}
      : (tensor<2x3xf32>) -> tensor<2xi32>
  return
}

// -----

func.func @argmax_types(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{does not support the types f32 -> i16}}
  %y = tosa.argmax %x {axis = 1 : i32}
      : (tensor<2x3xf32>) -> tensor<2xi16>
  return
}

// -----

func.func @argmax_result(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{incompatible with the inferred type tensor<2xi32>}}
  %y = tosa.argmax %x {axis = 1 : i32}
      : (tensor<2x3xf32>) -> tensor<3xi32>
  return
}
