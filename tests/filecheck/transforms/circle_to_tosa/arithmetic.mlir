// RUN: tosa-ext opt %s -p circle-to-tosa | filecheck %s

!in = !quant.uniform<i8:f32, 0.5:1>
!fine = !quant.uniform<i8:f32, 0.125:-3>
!share = !quant.uniform<i8:f32, 0.00390625:-128>
!channels = !quant.uniform<i8:f32:0, {0.25,0.0625}>

// CHECK-LABEL: @add(
// CHECK: tosa.reshape %y, {{.*}} -> tensor<1x3xf32>
// CHECK-NEXT: tosa.add %x, {{.*}} -> tensor<?x3xf32>
// CHECK-NEXT: tosa.clamp {{.*}}max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32
func.func @add(%x: tensor<?x3xf32>, %y: tensor<3xf32>) -> tensor<?x3xf32> {
  %r = circle.add %x, %y {fused_activation_function = "RELU6"} : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// CHECK-LABEL: @quantized_add(
// CHECK: tosa.rescale %x, {{.*}} -> tensor<4xi32>
// CHECK: tosa.rescale %y, {{.*}} -> tensor<4xi32>
// CHECK: tosa.add
// CHECK: tosa.rescale {{.*}}DOUBLE_ROUND{{.*}} -> tensor<4xi8>
// CHECK-NEXT: return
func.func @quantized_add(%x: tensor<4x!in>, %y: tensor<4x!fine>) -> tensor<4x!in> {
  %r = circle.add %x, %y : (tensor<4x!in>, tensor<4x!fine>) -> tensor<4x!in>
  return %r : tensor<4x!in>
}

// A constant loses its zero point at compile time.
// CHECK-LABEL: @mul(
// CHECK: dense<[8, 0, 0, 4]> : tensor<4xi32>
// CHECK: tosa.mul
// CHECK: tosa.rescale {{.*}} -> tensor<4xi8>
func.func @mul(%x: tensor<4x!in>) -> tensor<4x!in> {
  %y = circle.pseudo_const {value = dense<[5, -3, -3, 1]> : tensor<4xi8>} : () -> tensor<4x!fine>
  %r = circle.mul %x, %y : (tensor<4x!in>, tensor<4x!fine>) -> tensor<4x!in>
  return %r : tensor<4x!in>
}

// As in the runtime, infinity saturates.
// CHECK-LABEL: @div(
// CHECK: tosa.reciprocal %y
// CHECK: tosa.mul %x
// CHECK-NEXT: tosa.clamp {{.*}}max_val = 3.4028
func.func @div(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %r = circle.div %x, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @integer_div(
// CHECK: tosa.intdiv %x, %y
// CHECK-NEXT: return
func.func @integer_div(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %r = circle.div %x, %y : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: @neg(
// CHECK: tosa.negate %x
func.func @neg(%x: tensor<4xi32>) -> tensor<4xi32> {
  %r = circle.neg %x : (tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: @rsqrt(
// CHECK: tosa.rsqrt %x
func.func @rsqrt(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = circle.rsqrt %x : (tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @logistic(
// CHECK: tosa.sigmoid %x
func.func @logistic(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = circle.logistic %x : (tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @quantized_logistic(
// CHECK: tosa.table %x, {{.*}} : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
func.func @quantized_logistic(%x: tensor<4x!in>) -> tensor<4x!share> {
  %r = circle.logistic %x : (tensor<4x!in>) -> tensor<4x!share>
  return %r : tensor<4x!share>
}

// CHECK-LABEL: @softmax(
// CHECK: tosa.reduce_max %x {axis = 1
// CHECK: dense<2.000000e+00>
// CHECK: tosa.exp
// CHECK-NEXT: tosa.reduce_sum
// CHECK-NEXT: tosa.reciprocal
func.func @softmax(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %r = circle.softmax %x {beta = 2.0 : f32} : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// CHECK-LABEL: @quantized_softmax(
// CHECK: tosa.gather {{.*}} : (tensor<1x256x1xi32>,
// CHECK: tosa.clz
// CHECK: tosa.rescale {{.*}} -> tensor<?x4xi8>
func.func @quantized_softmax(%x: tensor<?x4x!in>) -> tensor<?x4x!share> {
  %r = circle.softmax %x : (tensor<?x4x!in>) -> tensor<?x4x!share>
  return %r : tensor<?x4x!share>
}

// CHECK-LABEL: @quantize(
// CHECK: tosa.floor
// CHECK: tosa.gather {{.*}} : (tensor<1x255x1xf32>,
// CHECK: tosa.greater_equal %x
// CHECK: tosa.cast {{.*}} -> tensor<4xi8>
func.func @quantize(%x: tensor<4xf32>) -> tensor<4x!in> {
  %r = circle.quantize %x : (tensor<4xf32>) -> tensor<4x!in>
  return %r : tensor<4x!in>
}

// Times 4, from zero point 1 to -3.
// CHECK-LABEL: @requantize(
// CHECK: dense<1073741824> : tensor<1xi32>
// CHECK-NEXT: dense<28> : tensor<1xi8>
// CHECK-NEXT: dense<1> : tensor<1xi8>
// CHECK-NEXT: dense<-3> : tensor<1xi8>
// CHECK-NEXT: tosa.rescale %x
func.func @requantize(%x: tensor<4x!in>) -> tensor<4x!fine> {
  %r = circle.quantize %x : (tensor<4x!in>) -> tensor<4x!fine>
  return %r : tensor<4x!fine>
}

// CHECK-LABEL: @fully_connected(
// CHECK: tosa.conv2d {{.*}} : (tensor<?x1x1x3xi8>, tensor<2x1x1x3xi8>,
// CHECK: tosa.rescale {{.*}}per_channel = true, rounding_mode = SINGLE_ROUND
// CHECK-NOT: tosa.select
// CHECK: tosa.reshape {{.*}} -> tensor<?x2xi8>
func.func @fully_connected(%x: tensor<?x3x!in>) -> tensor<?x2x!in> {
  %y = circle.pseudo_const {value = dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>} : () -> tensor<2x3x!channels>
  %r = circle.fully_connected %x, %y : (tensor<?x3x!in>, tensor<2x3x!channels>) -> tensor<?x2x!in>
  return %r : tensor<?x2x!in>
}

// CHECK-LABEL: @batch_matmul(
// CHECK: tosa.transpose %y
// CHECK: tosa.tile %x
// CHECK: tosa.matmul {{.*}} : (tensor<20x2x3xf32>, tensor<20x3x6xf32>,
func.func @batch_matmul(%x: tensor<5x1x2x3xf32>, %y: tensor<4x6x3xf32>) -> tensor<5x4x2x6xf32> {
  %r = circle.batch_matmul %x, %y {adjoint_rhs = true} : (tensor<5x1x2x3xf32>, tensor<4x6x3xf32>) -> tensor<5x4x2x6xf32>
  return %r : tensor<5x4x2x6xf32>
}

// No window reaches the last column, and TOSA wants the sizes to divide.
// CHECK-LABEL: @same_padding(
// CHECK: tosa.slice %x, {{.*}} -> tensor<?x8x7x1xf32>
// CHECK: tosa.conv2d {{.*}}pad = array<i64: 0, 1, 0, 0>
func.func @same_padding(%x: tensor<?x8x8x1xf32>) -> tensor<?x4x4x2xf32> {
  %y = circle.pseudo_const {value = dense<1.0> : tensor<2x3x1x1xf32>} : () -> tensor<2x3x1x1xf32>
  %r = circle.conv_2d %x, %y {stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<?x8x8x1xf32>, tensor<2x3x1x1xf32>) -> tensor<?x4x4x2xf32>
  return %r : tensor<?x4x4x2xf32>
}

// CHECK-LABEL: @bilinear(
// CHECK: dense<[4, 2, 4, 2]>
// CHECK-NEXT: dense<-1>
// CHECK-NEXT: dense<1>
// CHECK-NEXT: tosa_ext.resize %x, {{.*}}BILINEAR{{.*}} -> tensor<?x8x8x1xi32>
func.func @bilinear(%x: tensor<?x4x4x1x!in>) -> tensor<?x8x8x1x!in> {
  %y = circle.pseudo_const {value = dense<8> : tensor<2xi32>} : () -> tensor<2xi32>
  %r = circle.resize_bilinear %x, %y {half_pixel_centers = true} : (tensor<?x4x4x1x!in>, tensor<2xi32>) -> tensor<?x8x8x1x!in>
  return %r : tensor<?x8x8x1x!in>
}
