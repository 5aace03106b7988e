// RUN: tosa-ext opt %s -p infer-shapes | filecheck %s

// CHECK-LABEL: @argmax(
// CHECK-SAME: -> tensor<?x5xi32>
func.func @argmax(%x: tensor<?x3x5xf32>) -> tensor<*xi32> {
  %y = tosa.argmax %x {axis = 1 : i32}
      : (tensor<?x3x5xf32>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}

// CHECK-LABEL: @argmax_unranked(
// CHECK-SAME: -> tensor<*xi32>
func.func @argmax_unranked(%x: tensor<*xf32>) -> tensor<*xi32> {
  %y = tosa.argmax %x {axis = 1 : i32}
      : (tensor<*xf32>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}

// CHECK-LABEL: @avg_pool2d(
// CHECK-SAME: -> tensor<?x4x?x3xf32>
func.func @avg_pool2d(%x: tensor<?x7x?x3xf32>, %izp: tensor<1xf32>, %ozp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<?x7x?x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @max_pool2d_unranked(
// CHECK-SAME: -> tensor<?x?x?x?xf32>
func.func @max_pool2d_unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @conv2d(
// CHECK-SAME: -> tensor<?x4x?x4xf32>
func.func @conv2d(%x: tensor<?x9x?x?xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 2, 1>, pad = array<i64: 1, 1, 0, 0>, stride = array<i64: 2, 1>}
      : (tensor<?x9x?x?xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @channels_from_bias(
// CHECK-SAME: -> tensor<1x?x?x4xf32>
func.func @channels_from_bias(%x: tensor<1x5x5x3xf32>, %w: tensor<*xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<*xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @one_bias_tells_nothing(
// CHECK-SAME: -> tensor<1x3x3x?xf32>
func.func @one_bias_tells_nothing(%x: tensor<1x5x5x3xf32>, %w: tensor<?x3x3x3xf32>, %b: tensor<1xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<?x3x3x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @conv3d(
// CHECK-SAME: -> tensor<1x5x3x5x4xf32>
func.func @conv3d(%x: tensor<1x4x5x5x3xf32>, %w: tensor<4x2x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.conv3d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 1, 1, 0, 0, 2, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x4x5x5x3xf32>, tensor<4x2x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @depthwise_conv2d(
// CHECK-SAME: -> tensor<1x3x3x6xf32>
func.func @depthwise_conv2d(%x: tensor<1x5x5x3xf32>, %w: tensor<3x3x3x2xf32>, %b: tensor<?xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.depthwise_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<3x3x3x2xf32>, tensor<?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @transpose_conv2d(
// CHECK-SAME: -> tensor<1x13x?x4xf32>
func.func @transpose_conv2d(%x: tensor<1x5x?x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.transpose_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, out_pad = array<i64: -1, 3, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x5x?x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @matmul(
// CHECK-SAME: -> tensor<2x3x5xf32>
func.func @matmul(%a: tensor<?x3x?xf32>, %b: tensor<2x4x5xf32>, %azp: tensor<1xf32>, %bzp: tensor<1xf32>) -> tensor<*xf32> {
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<?x3x?xf32>, tensor<2x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @fft2d(
// CHECK-SAME: -> (tensor<2x4x8xf32>, tensor<2x4x8xf32>)
func.func @fft2d(%real: tensor<?x4x?xf32>, %imag: tensor<2x?x8xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %re, %im = tosa.fft2d %real, %imag {inverse = false}
      : (tensor<?x4x?xf32>, tensor<2x?x8xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %re, %im : tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @rfft2d(
// CHECK-SAME: -> (tensor<?x4x9xf32>, tensor<?x4x9xf32>)
func.func @rfft2d(%real: tensor<?x4x16xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %re, %im = tosa.rfft2d %real
      : (tensor<?x4x16xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %re, %im : tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @cast(
// CHECK-SAME: -> tensor<?x2xi8>
func.func @cast(%x: tensor<?x2xf32>) -> tensor<*xi8> {
  %y = tosa.cast %x
      : (tensor<?x2xf32>) -> tensor<*xi8>
  return %y : tensor<*xi8>
}

// CHECK-LABEL: @rescale(
// CHECK-SAME: -> tensor<2x3xi8>
func.func @rescale(%x: tensor<2x?xi32>, %m: tensor<3xi32>, %s: tensor<?xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) -> tensor<*xi8> {
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x?xi32>, tensor<3xi32>, tensor<?xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<*xi8>
  return %y : tensor<*xi8>
}

// CHECK-LABEL: @table(
// CHECK-SAME: -> tensor<?x2xi32>
func.func @table(%x: tensor<?x2xi16>, %table: tensor<?xi16>) -> tensor<*xi32> {
  %y = tosa.table %x, %table
      : (tensor<?x2xi16>, tensor<?xi16>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}
