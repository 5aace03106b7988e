// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p 'tosa-validate{level=none}'

func.func @types(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf16>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf16>) {
  // expected-error @+1 {{needs version 1.1.draft and pro_fp for the types f32 x f16 -> f32 (acc f32)}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf16>, tensor<4xf32>, tensor<1xf32>, tensor<1xf16>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @bias_type(%x: tensor<1x5x5x3xi8>, %w: tensor<4x3x3x3xi8>, %b: tensor<4xi8>, %izp: tensor<1xi8>, %wzp: tensor<1xi8>) {
  // expected-error @+1 {{bias must have the element type of the result, i32, got i8}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xi8>, tensor<4x3x3x3xi8>, tensor<4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x4xi32>
  return
}

// -----

func.func @weight_rank(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{weight must have rank 4}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @channels(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x2xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{the input channels of input and weight must agree, got 3 and 2}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @bias_length(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<3xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{the length of bias, unless that is 1, must agree, got 4 and 3}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @depthwise_bias_length(%x: tensor<1x5x5x3xf32>, %w: tensor<3x3x3x2xf32>, %b: tensor<3xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{must agree, got 6 and 3}}
  %y = tosa.depthwise_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<3x3x3x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x6xf32>
  return
}

// -----

func.func @input_zp(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %wzp: tensor<1xf32>) {
  %izp = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{input_zp must be 0 for f32, got 2.0}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @weight_zp(%x: tensor<1x5x5x3xi8>, %w: tensor<4x3x3x3xi4>, %b: tensor<4xi32>, %izp: tensor<1xi8>) {
  %wzp = "tosa.const"() <{values = dense<1> : tensor<1xi4>}> : () -> tensor<1xi4>
  // expected-error @+1 {{weight_zp must be 0 for i4, got 1}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xi8>, tensor<4x3x3x3xi4>, tensor<4xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x3x3x4xi32>
  return
}

// -----

func.func @pad(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{pad must be at least 0}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: -1, 1, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @stride(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{stride must be at least 1}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 0, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @dilation(%x: tensor<1x5x5x3xf32>, %w: tensor<3x3x3x2xf32>, %b: tensor<6xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{dilation must be at least 1}}
  %y = tosa.depthwise_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 0>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<3x3x3x2xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x6xf32>
  return
}

// -----

func.func @inexact(%x: tensor<1x4x5x5x3xf32>, %w: tensor<4x2x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{along d, the padded input (4) less the kernel's extent (2) must be a multiple of stride_d (3)}}
  %y = tosa.conv3d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 3, 1, 1>}
      : (tensor<1x4x5x5x3xf32>, tensor<4x2x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x3x4xf32>
  return
}

// -----

func.func @extent(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{along y, the padded input (5) less the kernel's extent (7) must not be negative}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 3, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @pad_length(%x: tensor<1x4x5x5x3xf32>, %w: tensor<4x2x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{attribute 'pad' must be an array<i64: ...> of 6 values}}
  %y = tosa.conv3d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x4x5x5x3xf32>, tensor<4x2x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x3x4xf32>
  return
}

// -----

func.func @result(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{incompatible with the inferred type tensor<1x3x3x4xf32>}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x4xf32>
  return
}

// -----

func.func @out_pad(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{out_pad must be above minus the kernel's size (-3), got [0, 0, -3, 0]}}
  %y = tosa.transpose_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, out_pad = array<i64: 0, 0, -3, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x11x11x4xf32>
  return
}

// -----

func.func @cropped_away(%x: tensor<1x1x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{leaves an output of length -1}}
  %y = tosa.transpose_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, out_pad = array<i64: -2, -2, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x1x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x11x11x4xf32>
  return
}

// -----

func.func @transposed_result(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) {
  // expected-error @+1 {{incompatible with the inferred type tensor<1x11x11x4xf32>}}
  %y = tosa.transpose_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x10x11x4xf32>
  return
}

// -----

func.func @matmul_depth(%a: tensor<2x3x4xf32>, %b: tensor<2x3x5xf32>, %azp: tensor<1xf32>, %bzp: tensor<1xf32>) {
  // expected-error @+1 {{the columns of a and the rows of b must agree, got 4 and 3}}
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<2x3x4xf32>, tensor<2x3x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x5xf32>
  return
}

// -----

func.func @matmul_batch(%a: tensor<2x3x4xf32>, %b: tensor<1x4x5xf32>, %azp: tensor<1xf32>, %bzp: tensor<1xf32>) {
  // expected-error @+1 {{the batches of a and b must agree, got 2 and 1}}
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<2x3x4xf32>, tensor<1x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x5xf32>
  return
}

// -----

func.func @matmul_elements(%a: tensor<2x3x4xf32>, %b: tensor<2x4x5xf16>, %azp: tensor<1xf32>, %bzp: tensor<1xf16>) {
  // expected-error @+1 {{does not support the types f32 x f16 -> f32}}
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<2x3x4xf32>, tensor<2x4x5xf16>, tensor<1xf32>, tensor<1xf16>) -> tensor<2x3x5xf32>
  return
}

// -----

func.func @matmul_zero_point(%a: tensor<2x3x4xf32>, %b: tensor<2x4x5xf32>, %azp: tensor<1xf32>) {
  %bzp = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{b_zp must be 0 for f32}}
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<2x3x4xf32>, tensor<2x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x5xf32>
  return
}
