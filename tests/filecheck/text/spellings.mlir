// RUN: tosa-ext opt %s | filecheck %s

func.func @main(%x: tensor<2xf32>, %paddings: tensor<1x2xi32>, %value: tensor<f32>) {
  // CHECK: circle.padv2
  %0 = Circle.pad_v2 %x, %paddings, %value : (tensor<2xf32>, tensor<1x2xi32>, tensor<f32>) -> tensor<?xf32>
  return
}
