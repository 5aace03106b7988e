// A tiny detector whose last op is a custom one. Cut before that op, it runs and lowers.
// RUN: tosa-ext opt %s --to scores -p circle-to-tosa,tosa-validate | filecheck %s

// CHECK: tosa.conv2d
// CHECK-NOT: circle.
func.func @main(%image: tensor<1x2x2x3xf32>) -> tensor<1x4xf32> {
  %0 = circle.pseudo_const {value = dense<[[[[0.5, 1.0, 0.5]]]]> : tensor<1x1x1x3xf32>} : () -> tensor<1x1x1x3xf32> loc("weights")
  %1 = circle.conv_2d %image, %0 : (tensor<1x2x2x3xf32>, tensor<1x1x1x3xf32>) -> tensor<1x2x2x1xf32> loc("features")
  %2 = circle.relu %1 : (tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> loc("scores")
  %3 = circle.opaque %2 {op_name = "CUSTOM Boxes"} : (tensor<1x2x2x1xf32>) -> tensor<1x4xf32> loc("boxes")
  return %3 : tensor<1x4xf32>
}
