// RUN: tosa-ext opt %s -p infer-shapes | filecheck %s
// RUN: tosa-ext opt %s --input-shape x=5x4x6 | filecheck %s --check-prefix FIXED

// The batch stays unknown, but the sizes beside it are followed through the arithmetic.
// CHECK: @flatten(%x: tensor<?x4x6xf32>) -> tensor<?x24xf32>
// FIXED: @flatten(%x: tensor<5x4x6xf32>) -> tensor<5x24xf32>
func.func @flatten(%x: tensor<?x4x6xf32>) -> tensor<*xf32> {
  %zero = circle.pseudo_const {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %one = circle.pseudo_const {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %shape = circle.shape %x : (tensor<?x4x6xf32>) -> tensor<?xi32>
  %batch = circle.strided_slice %shape, %zero, %one, %one {shrink_axis_mask = 1 : i32}
      : (tensor<?xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
  %rest = circle.strided_slice %shape, %one, %zero, %one {end_mask = 1 : i32}
      : (tensor<?xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
  %area = circle.reduce_prod %rest, %zero : (tensor<*xi32>, tensor<1xi32>) -> tensor<*xi32>
  %target = circle.pack %batch, %area : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
  %y = circle.reshape %x, %target : (tensor<?x4x6xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK: @upsample(%image: tensor<?x3x5x1xf32>) -> tensor<?x6x10x1xf32>
func.func @upsample(%image: tensor<?x3x5x1xf32>) -> tensor<*xf32> {
  %axes = circle.pseudo_const {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %two = circle.pseudo_const {value = dense<2> : tensor<i64>} : () -> tensor<i64>
  %shape = circle.shape %image : (tensor<?x3x5x1xf32>) -> tensor<4xi64>
  %sides = circle.gather %shape, %axes : (tensor<4xi64>, tensor<2xi32>) -> tensor<2xi64>
  %wide = circle.mul %sides, %two : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %size = circle.cast %wide : (tensor<2xi64>) -> tensor<2xi32>
  %y = circle.resize_nearest_neighbor %image, %size : (tensor<?x3x5x1xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK: @branch(%c: tensor<i1>, %v: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<4x3xf32>)
func.func @branch(%c: tensor<i1>, %v: tensor<2x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %same, %longer = circle.if %c, %v : (tensor<i1>, tensor<2x3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  // CHECK: ^bb0(%a: tensor<2x3xf32>):
  ^bb0(%a: tensor<*xf32>):
    %twice = circle.concatenation %a, %a : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    circle.yield %a, %twice : tensor<*xf32>, tensor<*xf32>
  } else {
  ^bb0(%b: tensor<*xf32>):
    // CHECK: circle.concatenation {{.*}} -> tensor<4x3xf32>
    %twice = circle.concatenation %b, %b : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    circle.yield %b, %twice : tensor<*xf32>, tensor<*xf32>
  }
  return %same, %longer : tensor<*xf32>, tensor<*xf32>
}

// CHECK: @past_an_opaque_op(%v: tensor<2xf32>) -> tensor<7xf32>
func.func @past_an_opaque_op(%v: tensor<2xf32>) -> tensor<*xf32> {
  %0 = circle.opaque %v {op_name = "CUSTOM Mystery"} : (tensor<2xf32>) -> tensor<7xf32>
  %1 = circle.neg %0 : (tensor<7xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
