module {
  func.func @documented(%x: tensor<2x3xf32>, %image: tensor<?x4x4x3xui8>, %n: tensor<i32>, %v: tensor<2xi32>, %p: tensor<2x2xi64>) {
    %size = circle.pseudo_const  {value = dense<8> : tensor<2xi32>} : () -> tensor<2xi32>
    %none = circle.no_value  {value} : () -> none
    %0 = circle.add %x, %x {fused_activation_function = "RELU6"} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %1 = circle.mul %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
    %2 = circle.div %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
    %3 = circle.batch_matmul %x, %x {adjoint_rhs = true} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
    %4 = circle.concatenation %x, %x {axis = -1 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
    %5 = circle.fully_connected %x, %x, %none {keep_num_dims = true, weights_format = "DEFAULT"} : (tensor<2x3xf32>, tensor<2x3xf32>, none) -> tensor<2x2xf32>
    %6 = circle.fully_connected %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
    %7 = circle.logistic %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %8 = circle.neg %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %9 = circle.rsqrt %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %10 = circle.pad %x, %p : (tensor<2x3xf32>, tensor<2x2xi64>) -> tensor<?x?xf32>
    %11 = circle.quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!quant.uniform<i8:f32, 5.000000e-01:-3>>
    %12 = circle.range %n, %n, %n : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
    %13 = circle.reshape %x, %none {new_shape = array<i32: -1, 2>} : (tensor<2x3xf32>, none) -> tensor<3x2xf32>
    %14 = circle.softmax %x {beta = 2.000000e+00 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %15 = circle.strided_slice %x, %v, %v, %v {offset = true, shrink_axis_mask = 2 : i32} : (tensor<2x3xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?xf32>
    %16 = circle.resize_nearest_neighbor %image, %size {half_pixel_centers = true} : (tensor<?x4x4x3xui8>, tensor<2xi32>) -> tensor<?x8x8x3xui8>
    return
  }
  func.func @regions(%c: tensor<i1>, %x: tensor<3xf32>) {
    %y, %y_1 = circle.if %c, %x : (tensor<i1>, tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
    ^bb0(%a: tensor<3xf32>):
      circle.yield %a, %a : tensor<3xf32>, tensor<3xf32>
    } else {
    ^bb0(%b: tensor<3xf32>):
      circle.yield %b, %b : tensor<3xf32>, tensor<3xf32>
    }
    %done = circle.while %c : (tensor<i1>) -> tensor<i1> {
    ^bb0(%more: tensor<i1>):
      circle.yield %more : tensor<i1>
    } do {
    ^bb0(%more_1: tensor<i1>):
      %not = circle.logical_not %more_1 : (tensor<i1>) -> tensor<i1>
      circle.yield %not : tensor<i1>
    }
    return
  }
  func.func @opaque(%words: tensor<2x!circle.opaque<"STRING">>) {
    %0 = circle.opaque %words {op_name = "CUSTOM Hash"} : (tensor<2x!circle.opaque<"STRING">>) -> tensor<2xi32>
    return
  }
}
