// RUN: tosa-ext run %s --load %S/reflect_pad.py
// RUN: tosa-ext check %s --load %S/reflect_pad.py -p lower-reflect-pad
// RUN: tosa-ext opt %s --load %S/reflect_pad.py -p lower-reflect-pad | filecheck %s

// CHECK-LABEL: @main
// CHECK-NOT: reflect_pad
// CHECK: tosa.reverse
// CHECK: tosa.concat
func.func @main(%image: tensor<?x4x5xf32>) -> tensor<?x7x5xf32> {
  %padded = tosa_ext.reflect_pad %image {axis = 1 : i32, padding = array<i64: 1, 2>} : (tensor<?x4x5xf32>) -> tensor<?x7x5xf32>
  return %padded : tensor<?x7x5xf32>
}

func.func @mirrors_without_the_edge() {
  %x = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  %y = tosa_ext.reflect_pad %x {axis = 0 : i32, padding = array<i64: 2, 1>} : (tensor<3xi8>) -> tensor<6xi8>
  check.expect_eq_const(%y, dense<[3, 2, 1, 2, 3, 2]> : tensor<6xi8>) : tensor<6xi8>
  return
}
