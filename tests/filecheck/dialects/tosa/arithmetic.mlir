// REQUIRES: mlir-opt
// RUN: tosa-ext opt %s | mlir-opt-22 | tosa-ext opt | filecheck %s
// RUN: tosa-ext opt %s --mlir-print-op-generic | mlir-opt-22 | filecheck %s

// CHECK-LABEL: @argmax(
// CHECK: tosa.argmax {{.*}} {axis = 1 : i32, nan_mode = IGNORE} : (tensor<2x3xf32>) -> tensor<2xi32>
func.func @argmax(%x: tensor<2x3xf32>) -> tensor<2xi32> {
  %y = tosa.argmax %x {axis = 1 : i32, nan_mode = IGNORE}
      : (tensor<2x3xf32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: @argmax_i64(
// CHECK: tosa.argmax {{.*}} {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2xi64>
func.func @argmax_i64(%x: tensor<2x3xf32>) -> tensor<2xi64> {
  %y = tosa.argmax %x {axis = 1 : i32}
      : (tensor<2x3xf32>) -> tensor<2xi64>
  return %y : tensor<2xi64>
}

// CHECK-LABEL: @avg_pool2d(
// CHECK: tosa.avg_pool2d {{.*}} {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
func.func @avg_pool2d(%x: tensor<1x4x4x3xf32>, %izp: tensor<1xf32>, %ozp: tensor<1xf32>) -> tensor<1x2x2x3xf32> {
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return %y : tensor<1x2x2x3xf32>
}

// CHECK-LABEL: @max_pool2d(
// CHECK: tosa.max_pool2d {{.*}} {kernel = array<i64: 2, 2>, nan_mode = IGNORE, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32>
func.func @max_pool2d(%x: tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, nan_mode = IGNORE, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x3xf32>
  return %y : tensor<1x2x2x3xf32>
}

// CHECK-LABEL: @conv2d(
// CHECK: tosa.conv2d {{.*}} {acc_type = f32, dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
func.func @conv2d(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<1x3x3x4xf32> {
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  return %y : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: @conv2d_i4(
// CHECK: tosa.conv2d {{.*}} {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xi8>, tensor<4x3x3x3xi4>, tensor<4xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x3x3x4xi32>
func.func @conv2d_i4(%x: tensor<1x5x5x3xi8>, %w: tensor<4x3x3x3xi4>, %b: tensor<4xi32>, %izp: tensor<1xi8>, %wzp: tensor<1xi4>) -> tensor<1x3x3x4xi32> {
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xi8>, tensor<4x3x3x3xi4>, tensor<4xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x3x3x4xi32>
  return %y : tensor<1x3x3x4xi32>
}

// CHECK-LABEL: @conv2d_i48(
// CHECK: tosa.conv2d {{.*}} {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xi16>, tensor<4x3x3x3xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x3x3x4xi48>
func.func @conv2d_i48(%x: tensor<1x5x5x3xi16>, %w: tensor<4x3x3x3xi8>, %b: tensor<1xi48>, %izp: tensor<1xi16>, %wzp: tensor<1xi8>) -> tensor<1x3x3x4xi48> {
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xi16>, tensor<4x3x3x3xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x3x3x4xi48>
  return %y : tensor<1x3x3x4xi48>
}

// CHECK-LABEL: @conv3d(
// CHECK: tosa.conv3d {{.*}} {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x4x5x5x3xf32>, tensor<4x2x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x3x4xf32>
func.func @conv3d(%x: tensor<1x4x5x5x3xf32>, %w: tensor<4x2x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<1x3x3x3x4xf32> {
  %y = tosa.conv3d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x4x5x5x3xf32>, tensor<4x2x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x3x4xf32>
  return %y : tensor<1x3x3x3x4xf32>
}

// CHECK-LABEL: @depthwise_conv2d(
// CHECK: tosa.depthwise_conv2d {{.*}} {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xf32>, tensor<3x3x3x2xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x6xf32>
func.func @depthwise_conv2d(%x: tensor<1x5x5x3xf32>, %w: tensor<3x3x3x2xf32>, %b: tensor<6xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<1x3x3x6xf32> {
  %y = tosa.depthwise_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x5x5x3xf32>, tensor<3x3x3x2xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x6xf32>
  return %y : tensor<1x3x3x6xf32>
}

// CHECK-LABEL: @transpose_conv2d(
// CHECK: tosa.transpose_conv2d {{.*}} {acc_type = f32, out_pad = array<i64: -1, 0, 0, 2>, stride = array<i64: 2, 2>} : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x10x13x4xf32>
func.func @transpose_conv2d(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %b: tensor<4xf32>, %izp: tensor<1xf32>, %wzp: tensor<1xf32>) -> tensor<1x10x13x4xf32> {
  %y = tosa.transpose_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, out_pad = array<i64: -1, 0, 0, 2>, stride = array<i64: 2, 2>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x10x13x4xf32>
  return %y : tensor<1x10x13x4xf32>
}

// CHECK-LABEL: @matmul(
// CHECK: tosa.matmul {{.*}} : (tensor<2x3x4xf32>, tensor<2x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x5xf32>
func.func @matmul(%a: tensor<2x3x4xf32>, %b: tensor<2x4x5xf32>, %azp: tensor<1xf32>, %bzp: tensor<1xf32>) -> tensor<2x3x5xf32> {
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<2x3x4xf32>, tensor<2x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}

// CHECK-LABEL: @matmul_fp8(
// CHECK: tosa.matmul {{.*}} : (tensor<2x3x4xf8E5M2>, tensor<2x4x5xf8E5M2>, tensor<1xf8E5M2>, tensor<1xf8E5M2>) -> tensor<2x3x5xf16>
func.func @matmul_fp8(%a: tensor<2x3x4xf8E5M2>, %b: tensor<2x4x5xf8E5M2>, %azp: tensor<1xf8E5M2>, %bzp: tensor<1xf8E5M2>) -> tensor<2x3x5xf16> {
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<2x3x4xf8E5M2>, tensor<2x4x5xf8E5M2>, tensor<1xf8E5M2>, tensor<1xf8E5M2>) -> tensor<2x3x5xf16>
  return %y : tensor<2x3x5xf16>
}

// CHECK-LABEL: @fft2d(
// CHECK: tosa.fft2d {{.*}} {inverse = true} : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>)
func.func @fft2d(%real: tensor<1x4x8xf32>, %imag: tensor<1x4x8xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>) {
  %re, %im = tosa.fft2d %real, %imag {inverse = true}
      : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>)
  return %re, %im : tensor<1x4x8xf32>, tensor<1x4x8xf32>
}

// CHECK-LABEL: @rfft2d(
// CHECK: tosa.rfft2d {{.*}} : (tensor<1x4x8xf32>) -> (tensor<1x4x5xf32>, tensor<1x4x5xf32>)
func.func @rfft2d(%real: tensor<1x4x8xf32>) -> (tensor<1x4x5xf32>, tensor<1x4x5xf32>) {
  %re, %im = tosa.rfft2d %real
      : (tensor<1x4x8xf32>) -> (tensor<1x4x5xf32>, tensor<1x4x5xf32>)
  return %re, %im : tensor<1x4x5xf32>, tensor<1x4x5xf32>
}

// CHECK-LABEL: @cast(
// CHECK: tosa.cast {{.*}} : (tensor<4xf32>) -> tensor<4xi8>
func.func @cast(%x: tensor<4xf32>) -> tensor<4xi8> {
  %y = tosa.cast %x
      : (tensor<4xf32>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @rescale(
// CHECK: tosa.rescale {{.*}} {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<2x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
func.func @rescale(%x: tensor<2x3xi32>, %m: tensor<3xi32>, %s: tensor<3xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) -> tensor<2x3xi8> {
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return %y : tensor<2x3xi8>
}

// CHECK-LABEL: @rescale_unsigned(
// CHECK: tosa.rescale {{.*}} {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x3xui8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
func.func @rescale_unsigned(%x: tensor<2x3xui8>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi8>, %ozp: tensor<1xi8>) -> tensor<2x3xi8> {
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xui8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
  return %y : tensor<2x3xi8>
}

// CHECK-LABEL: @rescale_quantized(
// CHECK: tosa.rescale {{.*}} {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3x!quant.uniform<i8:f32, 5.000000e-01:3>>
func.func @rescale_quantized(%x: tensor<2x3xi32>, %m: tensor<1xi32>, %s: tensor<1xi8>, %izp: tensor<1xi32>, %ozp: tensor<1xi8>) -> tensor<2x3x!quant.uniform<i8:f32, 5.000000e-01:3>> {
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3x!quant.uniform<i8:f32, 5.000000e-01:3>>
  return %y : tensor<2x3x!quant.uniform<i8:f32, 5.000000e-01:3>>
}

// CHECK-LABEL: @table(
// CHECK: tosa.table {{.*}} : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
func.func @table(%x: tensor<4xi8>, %table: tensor<256xi8>) -> tensor<4xi8> {
  %y = tosa.table %x, %table
      : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @apply_scale(
// CHECK: tosa.apply_scale {{.*}} {rounding_mode = DOUBLE_ROUND} : (i32, i32, i8) -> i32
func.func @apply_scale(%v: i32, %m: i32, %s: i8) -> i32 {
  %y = tosa.apply_scale %v, %m, %s {rounding_mode = DOUBLE_ROUND}
      : (i32, i32, i8) -> i32
  return %y : i32
}

// CHECK-LABEL: @apply_scale_tensors(
// CHECK: tosa.apply_scale {{.*}} {rounding_mode = DOUBLE_ROUND} : (tensor<4xi48>, tensor<4xi32>, tensor<4xi8>) -> tensor<4xi32>
func.func @apply_scale_tensors(%v: tensor<4xi48>, %m: tensor<4xi32>, %s: tensor<4xi8>) -> tensor<4xi32> {
  %y = tosa.apply_scale %v, %m, %s {rounding_mode = DOUBLE_ROUND}
      : (tensor<4xi48>, tensor<4xi32>, tensor<4xi8>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
