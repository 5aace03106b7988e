// RUN: tosa-ext opt %s -p 'tosa-validate{extensions=fft}' --split-input-file --verify-diagnostics

func.func @at_the_limits(%x: tensor<1x1x8192x1xf32>) {
  %y = tosa.max_pool2d %x {kernel = array<i64: 1, 8192>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 8192, 8192>}
      : (tensor<1x1x8192x1xf32>) -> tensor<1x1x1x1xf32>
  return
}

// -----

func.func @kernel(%x: tensor<1x1x8193x1xf32>) {
  // expected-error @+1 {{kernel_x is 8193, over MAX_KERNEL}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 1, 8193>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x1x8193x1xf32>) -> tensor<1x1x1x1xf32>
  return
}

// -----

func.func @stride(%x: tensor<1x2x2x1xf32>) {
  // expected-error @+1 {{stride_y is 8193, over MAX_STRIDE}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 8193, 1>}
      : (tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32>
  return
}

// -----

func.func @dilation(%x: tensor<1x5x5463x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>) {
  %izp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %wzp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{dilation_x * kernel_x is 8193, over MAX_KERNEL}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 2731>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5463x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x1x4xf32>
  return
}

// -----

func.func @pad(%x: tensor<1x4x5x5x3xf32>, %w: tensor<4x2x3x3x3xf32>, %b: tensor<4xf32>) {
  %izp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %wzp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{pad_d1 is 8193, over MAX_KERNEL}}
  %y = tosa.conv3d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 8193, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x4x5x5x3xf32>, tensor<4x2x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8196x3x3x4xf32>
  return
}

// -----

func.func @out_pad(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>) {
  %izp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %wzp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{out_pad_left is 8193, over MAX_KERNEL}}
  %y = tosa.transpose_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, out_pad = array<i64: 0, 0, 8193, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x11x8204x4xf32>
  return
}

// -----

func.func @fft(%real: tensor<1x16384x1xf32>) {
  // expected-error @+1 {{H is 16384, over MAX_KERNEL}}
  %re, %im = tosa.rfft2d %real
      : (tensor<1x16384x1xf32>) -> (tensor<1x16384x1xf32>, tensor<1x16384x1xf32>)
  return
}

// -----

func.func @zero_point(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %wzp: tensor<1xf32>) {
  %izp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error @+1 {{needs a constant weight_zp}}
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return
}

// -----

func.func @rounding() {
  %x = "tosa.const"() <{values = dense<[1, 2, -2, -1, 6000]> : tensor<5xi32>}> : () -> tensor<5xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %izp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %ozp = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @+1 {{needs doubleround}}
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<5xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<5xi8>
  return
}

// -----

func.func @beyond_the_spec(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs version 1.1.draft and pro_fp and int64}}
  %y = tosa.argmax %x {axis = 1 : i32}
      : (tensor<2x3xf32>) -> tensor<2xi64>
  return
}
