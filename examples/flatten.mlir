// RUN: tosa-ext opt %s --input-shape x=5x4x6 | filecheck %s
// CHECK: -> tensor<5x24xf32> {

// Flattens all but the batch, as a converter writes it: shape, slice, pack, reshape.
func.func @main(%x: tensor<?x4x6xf32>) -> tensor<?x?xf32> {
  %zero = circle.pseudo_const {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %one = circle.pseudo_const {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %rest = circle.pseudo_const {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %shape = circle.shape %x : (tensor<?x4x6xf32>) -> tensor<3xi32>
  %batch = circle.strided_slice %shape, %zero, %one, %one {shrink_axis_mask = 1 : i32}
      : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %target = circle.pack %batch, %rest : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %y = circle.reshape %x, %target : (tensor<?x4x6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
