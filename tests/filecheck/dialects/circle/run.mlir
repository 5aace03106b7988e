// RUN: tosa-ext run %s | filecheck %s
// RUN: tosa-ext run %s -p circle-to-tosa,lower-resize-modes | filecheck %s
// The expected values are worked out by hand.

!half = !quant.uniform<i8:f32, 0.5:1>
!whole = !quant.uniform<i8:f32, 1.0>
!share = !quant.uniform<i8:f32, 0.00390625:-128>

// CHECK: PASS: add
func.func @add() {
  %a = circle.pseudo_const {value = dense<[[1.0], [-4.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %b = circle.pseudo_const {value = dense<[2.0, 7.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %y = circle.add %a, %b {fused_activation_function = "RELU6"} : (tensor<2x1xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq_const(%y, dense<[[3.0, 6.0], [0.0, 3.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  return
}

// CHECK: PASS: fused_tanh
func.func @fused_tanh() {
  %a = circle.pseudo_const {value = dense<[0.0, 0.5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %b = circle.pseudo_const {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %y = circle.mul %a, %b {fused_activation_function = "TANH"} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  check.expect_almost_eq_const(%y, dense<[0.0, 0.7615942]> : tensor<2xf32>) : tensor<2xf32>
  return
}

// 1.5 + 1 and -1.5 - 1: a half goes away from zero.
// CHECK: PASS: quantized_add
func.func @quantized_add() {
  %a = circle.pseudo_const {value = dense<[4, -2]> : tensor<2xi8>} : () -> tensor<2x!half>
  %b = circle.pseudo_const {value = dense<[1, -1]> : tensor<2xi8>} : () -> tensor<2x!whole>
  %y = circle.add %a, %b : (tensor<2x!half>, tensor<2x!whole>) -> tensor<2x!whole>
  %z = circle.cast %y : (tensor<2x!whole>) -> tensor<2xi8>
  check.expect_eq_const(%z, dense<[3, -3]> : tensor<2xi8>) : tensor<2xi8>
  return
}

// CHECK: PASS: div
func.func @div() {
  %a = circle.pseudo_const {value = dense<[7, -7]> : tensor<2xi32>} : () -> tensor<2xi32>
  %b = circle.pseudo_const {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %y = circle.div %a, %b : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  check.expect_eq_const(%y, dense<[3, -3]> : tensor<2xi32>) : tensor<2xi32>
  return
}

// CHECK: PASS: floor_div
func.func @floor_div() {
  %a = circle.pseudo_const {value = dense<[7, -7]> : tensor<2xi32>} : () -> tensor<2xi32>
  %b = circle.pseudo_const {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %y = circle.floor_div %a, %b : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  check.expect_eq_const(%y, dense<[3, -4]> : tensor<2xi32>) : tensor<2xi32>
  return
}

// CHECK: PASS: rsqrt
func.func @rsqrt() {
  %a = circle.pseudo_const {value = dense<[4.0, 0.25]> : tensor<2xf32>} : () -> tensor<2xf32>
  %y = circle.rsqrt %a : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_almost_eq_const(%y, dense<[0.5, 2.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}

// CHECK: PASS: quantize
func.func @quantize() {
  %a = circle.pseudo_const {value = dense<[0.25, -0.25, 100.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %y = circle.quantize %a : (tensor<3xf32>) -> tensor<3x!half>
  %z = circle.cast %y : (tensor<3x!half>) -> tensor<3xi8>
  check.expect_eq_const(%z, dense<[2, 0, 127]> : tensor<3xi8>) : tensor<3xi8>
  return
}

// CHECK: PASS: logistic
func.func @logistic() {
  %a = circle.pseudo_const {value = dense<[0, 100, -100]> : tensor<3xi8>} : () -> tensor<3x!whole>
  %y = circle.logistic %a : (tensor<3x!whole>) -> tensor<3x!share>
  %z = circle.cast %y : (tensor<3x!share>) -> tensor<3xi8>
  check.expect_eq_const(%z, dense<[0, 127, -128]> : tensor<3xi8>) : tensor<3xi8>
  return
}

// CHECK: PASS: softmax
func.func @softmax() {
  %a = circle.pseudo_const {value = dense<5> : tensor<4xi8>} : () -> tensor<4x!half>
  %y = circle.softmax %a : (tensor<4x!half>) -> tensor<4x!share>
  %z = circle.cast %y : (tensor<4x!share>) -> tensor<4xi8>
  check.expect_eq_const(%z, dense<-64> : tensor<4xi8>) : tensor<4xi8>
  return
}

// CHECK: PASS: fully_connected
func.func @fully_connected() {
  %a = circle.pseudo_const {value = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>} : () -> tensor<4xf32>
  %b = circle.pseudo_const {value = dense<[[1.0, 10.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %c = circle.pseudo_const {value = dense<0.5> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = circle.fully_connected %a, %b, %c : (tensor<4xf32>, tensor<1x2xf32>, tensor<1xf32>) -> tensor<2x1xf32>
  check.expect_almost_eq_const(%y, dense<[[21.5], [43.5]]> : tensor<2x1xf32>) : tensor<2x1xf32>
  return
}

// The input is quantized to 64 and 127 steps of 2/127, so the result is -632/127.
// CHECK: PASS: hybrid
func.func @hybrid() {
  %a = circle.pseudo_const {value = dense<[[1.0, 2.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %b = circle.pseudo_const {value = dense<[[3, -4]]> : tensor<1x2xi8>} : () -> tensor<1x2x!whole>
  %y = circle.fully_connected %a, %b : (tensor<1x2xf32>, tensor<1x2x!whole>) -> tensor<1x1xf32>
  check.expect_almost_eq_const(%y, dense<-4.976378> : tensor<1x1xf32>) : tensor<1x1xf32>
  return
}

// CHECK: PASS: batch_matmul
func.func @batch_matmul() {
  %a = circle.pseudo_const {value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %b = circle.pseudo_const {value = dense<[[[3.0, 4.0]], [[5.0, 6.0]]]> : tensor<2x1x2xf32>} : () -> tensor<2x1x2xf32>
  %y = circle.batch_matmul %a, %b {adjoint_lhs = true, adjoint_rhs = true} : (tensor<2x1xf32>, tensor<2x1x2xf32>) -> tensor<2x1x1xf32>
  check.expect_almost_eq_const(%y, dense<[[[11.0]], [[17.0]]]> : tensor<2x1x1xf32>) : tensor<2x1x1xf32>
  return
}

// The one column of SAME padding goes after.
// CHECK: PASS: conv_2d
func.func @conv_2d() {
  %a = circle.pseudo_const {value = dense<[[[[1.0], [2.0], [3.0], [4.0]]]]> : tensor<1x1x4x1xf32>} : () -> tensor<1x1x4x1xf32>
  %b = circle.pseudo_const {value = dense<1.0> : tensor<1x1x3x1xf32>} : () -> tensor<1x1x3x1xf32>
  %y = circle.conv_2d %a, %b {stride_w = 2 : i32} : (tensor<1x1x4x1xf32>, tensor<1x1x3x1xf32>) -> tensor<1x1x2x1xf32>
  check.expect_almost_eq_const(%y, dense<[[[[6.0], [7.0]]]]> : tensor<1x1x2x1xf32>) : tensor<1x1x2x1xf32>
  return
}

// Padding does not count.
// CHECK: PASS: average_pool_2d
func.func @average_pool_2d() {
  %a = circle.pseudo_const {value = dense<[[[[-1], [-2], [5]]]]> : tensor<1x1x3x1xi8>} : () -> tensor<1x1x3x1x!half>
  %y = circle.average_pool_2d %a {filter_width = 2 : i32, stride_w = 2 : i32} : (tensor<1x1x3x1x!half>) -> tensor<1x1x2x1x!half>
  %z = circle.cast %y : (tensor<1x1x2x1x!half>) -> tensor<1x1x2x1xi8>
  check.expect_eq_const(%z, dense<[[[[-2], [5]]]]> : tensor<1x1x2x1xi8>) : tensor<1x1x2x1xi8>
  return
}

// CHECK: PASS: resize_bilinear
func.func @resize_bilinear() {
  %a = circle.pseudo_const {value = dense<[[[[0.0], [4.0]]]]> : tensor<1x1x2x1xf32>} : () -> tensor<1x1x2x1xf32>
  %b = circle.pseudo_const {value = dense<[1, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = circle.resize_bilinear %a, %b {half_pixel_centers = true} : (tensor<1x1x2x1xf32>, tensor<2xi32>) -> tensor<1x1x4x1xf32>
  check.expect_almost_eq_const(%y, dense<[[[[0.0], [1.0], [3.0], [4.0]]]]> : tensor<1x1x4x1xf32>) : tensor<1x1x4x1xf32>
  return
}

// CHECK: PASS: resize_nearest_neighbor
func.func @resize_nearest_neighbor() {
  %a = circle.pseudo_const {value = dense<[[[[1], [2]]]]> : tensor<1x1x2x1xi8>} : () -> tensor<1x1x2x1xi8>
  %b = circle.pseudo_const {value = dense<[1, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = circle.resize_nearest_neighbor %a, %b : (tensor<1x1x2x1xi8>, tensor<2xi32>) -> tensor<1x1x3x1xi8>
  check.expect_eq_const(%y, dense<[[[[1], [1], [2]]]]> : tensor<1x1x3x1xi8>) : tensor<1x1x3x1xi8>
  return
}

// CHECK: PASS: mean
func.func @mean() {
  %a = circle.pseudo_const {value = dense<[[1, 2], [-1, -2]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %b = circle.pseudo_const {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = circle.mean %a, %b : (tensor<2x2xi32>, tensor<1xi32>) -> tensor<2xi32>
  check.expect_eq_const(%y, dense<[1, -1]> : tensor<2xi32>) : tensor<2xi32>
  return
}
