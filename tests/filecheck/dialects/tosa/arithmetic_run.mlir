// RUN: tosa-ext run %s | filecheck %s

// CHECK: PASS: argmax_takes_the_first_nan
func.func @argmax_takes_the_first_nan() {
  %x = "tosa.const"() <{values = dense<[[1.0, 0x7FC00000, 0x7FC00000], [2.0, 5.0, 5.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %y = tosa.argmax %x {axis = 1 : i32}
      : (tensor<2x3xf32>) -> tensor<2xi32>
  check.expect_eq_const(%y, dense<[1, 1]> : tensor<2xi32>) : tensor<2xi32>
  return
}

// CHECK: PASS: argmax_ignores_nan
func.func @argmax_ignores_nan() {
  %x = "tosa.const"() <{values = dense<[[0x7FC00000, 0xFF800000, 0x7FC00000], [0x7FC00000, 0x7FC00000, 0x7FC00000]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %y = tosa.argmax %x {axis = 1 : i32, nan_mode = IGNORE}
      : (tensor<2x3xf32>) -> tensor<2xi32>
  check.expect_eq_const(%y, dense<[1, 0]> : tensor<2xi32>) : tensor<2xi32>
  return
}

// The means are 1, 1.5, -0.5 and -3.5: padding does not count, and ties go away from zero.
// CHECK: PASS: avg_pool2d
func.func @avg_pool2d() {
  %x = "tosa.const"() <{values = dense<[[[[2], [3], [-2], [-3]]]]> : tensor<1x1x4x1xi8>}> : () -> tensor<1x1x4x1xi8>
  %izp = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ozp = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.avg_pool2d %x, %izp, %ozp {acc_type = i32, kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x4x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x4x1xi8>
  check.expect_eq_const(%y, dense<[[[[11], [12], [9], [6]]]]> : tensor<1x1x4x1xi8>) : tensor<1x1x4x1xi8>
  return
}

// CHECK: PASS: max_pool2d
func.func @max_pool2d() {
  %x = "tosa.const"() <{values = dense<[[[[-1.0], [0x7FC00000], [-3.0]]]]> : tensor<1x1x3x1xf32>}> : () -> tensor<1x1x3x1xf32>
  %y = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, nan_mode = IGNORE, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x3x1xf32>) -> tensor<1x1x3x1xf32>
  check.expect_eq_const(%y, dense<[[[[-1.0], [-1.0], [-3.0]]]]> : tensor<1x1x3x1xf32>) : tensor<1x1x3x1xf32>
  return
}

// CHECK: PASS: conv2d
func.func @conv2d() {
  %x = "tosa.const"() <{values = dense<[[[[1], [2]], [[3], [4]]]]> : tensor<1x2x2x1xi8>}> : () -> tensor<1x2x2x1xi8>
  %w = "tosa.const"() <{values = dense<[[[[1], [2]], [[3], [4]]]]> : tensor<1x2x2x1xi8>}> : () -> tensor<1x2x2x1xi8>
  %b = "tosa.const"() <{values = dense<100> : tensor<1xi32>}> : () -> tensor<1xi32>
  %izp = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wzp = "tosa.const"() <{values = dense<-1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %b, %izp, %wzp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xi8>, tensor<1x2x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x1xi32>
  check.expect_eq_const(%y, dense<[[[[100], [105]], [[110], [126]]]]> : tensor<1x2x2x1xi32>) : tensor<1x2x2x1xi32>
  return
}

// CHECK: PASS: conv3d
func.func @conv3d() {
  %x = "tosa.const"() <{values = dense<[[[[[1.0]]], [[[2.0]]], [[[3.0]]]]]> : tensor<1x3x1x1x1xf32>}> : () -> tensor<1x3x1x1x1xf32>
  %w = "tosa.const"() <{values = dense<[[[[[10.0]]], [[[1.0]]]]]> : tensor<1x2x1x1x1xf32>}> : () -> tensor<1x2x1x1x1xf32>
  %b = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %izp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %wzp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.conv3d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 2, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x3x1x1x1xf32>, tensor<1x2x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1x1xf32>
  check.expect_eq_const(%y, dense<[[[[[13.0]]]]]> : tensor<1x1x1x1x1xf32>) : tensor<1x1x1x1x1xf32>
  return
}

// CHECK: PASS: depthwise_conv2d
func.func @depthwise_conv2d() {
  %x = "tosa.const"() <{values = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>}> : () -> tensor<1x1x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[1.0, 10.0], [100.0, 1000.0]], [[2.0, 20.0], [200.0, 2000.0]]]]> : tensor<1x2x2x2xf32>}> : () -> tensor<1x2x2x2xf32>
  %b = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %izp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %wzp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.depthwise_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x2x2xf32>, tensor<1x2x2x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x4xf32>
  check.expect_eq_const(%y, dense<[[[[7.0, 70.0, 1000.0, 10000.0]]]]> : tensor<1x1x1x4xf32>) : tensor<1x1x1x4xf32>
  return
}

// CHECK: PASS: transpose_conv2d
func.func @transpose_conv2d() {
  %x = "tosa.const"() <{values = dense<[[[[1.0], [2.0]]]]> : tensor<1x1x2x1xf32>}> : () -> tensor<1x1x2x1xf32>
  %w = "tosa.const"() <{values = dense<[[[[1.0], [10.0], [100.0]]]]> : tensor<1x1x3x1xf32>}> : () -> tensor<1x1x3x1xf32>
  %b = "tosa.const"() <{values = dense<0.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %izp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %wzp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.transpose_conv2d %x, %w, %b, %izp, %wzp {acc_type = f32, out_pad = array<i64: 0, 0, -1, 1>, stride = array<i64: 2, 2>}
      : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x5x1xf32>
  check.expect_eq_const(%y, dense<[[[[10.5], [102.5], [20.5], [200.5], [0.5]]]]> : tensor<1x1x5x1xf32>) : tensor<1x1x5x1xf32>
  return
}

// CHECK: PASS: matmul_i48
func.func @matmul_i48() {
  %a = "tosa.const"() <{values = dense<32767> : tensor<1x1x3xi16>}> : () -> tensor<1x1x3xi16>
  %b = "tosa.const"() <{values = dense<32767> : tensor<1x3x1xi16>}> : () -> tensor<1x3x1xi16>
  %azp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %bzp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %y = tosa.matmul %a, %b, %azp, %bzp
      : (tensor<1x1x3xi16>, tensor<1x3x1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x1x1xi48>
  check.expect_eq_const(%y, dense<[[[3221028867]]]> : tensor<1x1x1xi48>) : tensor<1x1x1xi48>
  return
}

// CHECK: PASS: inverse_fft2d
func.func @inverse_fft2d() {
  %real = "tosa.const"() <{values = dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %imag = "tosa.const"() <{values = dense<[[[5.0, 3.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %re, %im = tosa.fft2d %real, %imag {inverse = true}
      : (tensor<1x1x2xf32>, tensor<1x1x2xf32>) -> (tensor<1x1x2xf32>, tensor<1x1x2xf32>)
  check.expect_eq_const(%re, dense<[[[3.0, -1.0]]]> : tensor<1x1x2xf32>) : tensor<1x1x2xf32>
  check.expect_eq_const(%im, dense<[[[8.0, 2.0]]]> : tensor<1x1x2xf32>) : tensor<1x1x2xf32>
  return
}

// CHECK: PASS: rfft2d
func.func @rfft2d() {
  %real = "tosa.const"() <{values = dense<[[[1.0, 2.0, 3.0, 4.0]]]> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %re, %im = tosa.rfft2d %real
      : (tensor<1x1x4xf32>) -> (tensor<1x1x3xf32>, tensor<1x1x3xf32>)
  check.expect_eq_const(%re, dense<[[[10.0, -2.0, -2.0]]]> : tensor<1x1x3xf32>) : tensor<1x1x3xf32>
  check.expect_eq_const(%im, dense<[[[0.0, 2.0, 0.0]]]> : tensor<1x1x3xf32>) : tensor<1x1x3xf32>
  return
}

// CHECK: PASS: cast_saturates
func.func @cast_saturates() {
  %x = "tosa.const"() <{values = dense<[2.5, -3.5, 2147483648.0, 0x7F800000, -3.0e9]> : tensor<5xf32>}> : () -> tensor<5xf32>
  %y = tosa.cast %x
      : (tensor<5xf32>) -> tensor<5xi32>
  check.expect_eq_const(%y, dense<[2, -4, 2147483647, 2147483647, -2147483648]> : tensor<5xi32>) : tensor<5xi32>
  return
}

// CHECK: PASS: cast_truncates
func.func @cast_truncates() {
  %x = "tosa.const"() <{values = dense<[384, -129]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %y = tosa.cast %x
      : (tensor<2xi32>) -> tensor<2xi8>
  check.expect_eq_const(%y, dense<[-128, 127]> : tensor<2xi8>) : tensor<2xi8>
  return
}

// 2^30 + 2^22 + 1 is just past a tie of bf16, and on that tie once it is an f32.
// CHECK: PASS: cast_rounds_once
func.func @cast_rounds_once() {
  %x = "tosa.const"() <{values = dense<[1077936129]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y = tosa.cast %x
      : (tensor<1xi32>) -> tensor<1xbf16>
  check.expect_eq_const(%y, dense<[1082130432.0]> : tensor<1xbf16>) : tensor<1xbf16>
  return
}

// CHECK: PASS: cast_to_fp8_overflows
func.func @cast_to_fp8_overflows() {
  %x = "tosa.const"() <{values = dense<[57344.0, 70000.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = tosa.cast %x
      : (tensor<2xf32>) -> tensor<2xf8E5M2>
  check.expect_eq_const(%y, dense<[57344.0, 0x7C]> : tensor<2xf8E5M2>) : tensor<2xf8E5M2>
  return
}

// A quarter of each value, plus 10.
// CHECK: PASS: single_round
func.func @single_round() {
  %x = "tosa.const"() <{values = dense<[1, 2, -2, -1, 6000]> : tensor<5xi32>}> : () -> tensor<5xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %izp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %ozp = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<5xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<5xi8>
  check.expect_eq_const(%y, dense<[10, 11, 10, 10, 127]> : tensor<5xi8>) : tensor<5xi8>
  return
}

// CHECK: PASS: double_round
func.func @double_round() {
  %x = "tosa.const"() <{values = dense<[1, 2, -2, -1, 6000]> : tensor<5xi32>}> : () -> tensor<5xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %izp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %ozp = "tosa.const"() <{values = dense<10> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<5xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<5xi8>
  check.expect_eq_const(%y, dense<[11, 11, 9, 10, 127]> : tensor<5xi8>) : tensor<5xi8>
  return
}

// CHECK: PASS: unsigned_input
func.func @unsigned_input() {
  %x = "tosa.const"() <{values = dense<[0, 128, 255]> : tensor<3xui8>}> : () -> tensor<3xui8>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %izp = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ozp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<3xui8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3xi8>
  check.expect_eq_const(%y, dense<[-128, 0, 127]> : tensor<3xi8>) : tensor<3xi8>
  return
}

// CHECK: PASS: unsigned_output
func.func @unsigned_output() {
  %x = "tosa.const"() <{values = dense<[-128, 0, 127]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<21> : tensor<1xi8>}> : () -> tensor<1xi8>
  %izp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ozp = "tosa.const"() <{values = dense<-32768> : tensor<1xi16>}> : () -> tensor<1xi16>
  %y = tosa.rescale %x, %m, %s, %izp, %ozp {input_unsigned = false, output_unsigned = true, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi16>) -> tensor<3xui16>
  check.expect_eq_const(%y, dense<[0, 32768, 65535]> : tensor<3xui16>) : tensor<3xui16>
  return
}

// CHECK: PASS: apply_scale
func.func @apply_scale() {
  %v = "tosa.const"() <{values = dense<[1099511627776, -6]> : tensor<2xi48>}> : () -> tensor<2xi48>
  %m = "tosa.const"() <{values = dense<[3, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %s = "tosa.const"() <{values = dense<[20, 2]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %y = tosa.apply_scale %v, %m, %s {rounding_mode = SINGLE_ROUND}
      : (tensor<2xi48>, tensor<2xi32>, tensor<2xi8>) -> tensor<2xi32>
  check.expect_eq_const(%y, dense<[3145728, -1]> : tensor<2xi32>) : tensor<2xi32>
  return
}
