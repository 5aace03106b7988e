// RUN: tosa-ext run %s | filecheck %s --match-full-lines

// CHECK:      result 0: tensor<1x2x3x1xf32>
// CHECK-NEXT:   0.1 -0.0 inf
// CHECK-NEXT:   4.0 5.0 nan
// CHECK-NEXT: result 1: tensor<i1>
// CHECK-NEXT:   true
// CHECK-NEXT: result 2: tensor<2xbf16>
// CHECK-NEXT:   0.100097656 3.0
// CHECK-NEXT: result 3: tensor<40x40xi8>
// CHECK-NEXT:   7 7 7 7 7 7 7 7 ... 7 7 7 7 7 7 7 7
// CHECK-NEXT:   min 7, max 7, mean 7
!image = tensor<1x2x3x1xf32>
func.func @main() -> (!image, tensor<i1>, tensor<2xbf16>, tensor<40x40xi8>) {
  %a = "tosa.const"() {values = dense<[[[[0.1], [-0.0], [0x7F800000]], [[4.0], [5.0], [0x7FC00000]]]]> : !image} : () -> !image
  %b = "tosa.const"() {values = dense<true> : tensor<i1>} : () -> tensor<i1>
  %c = "tosa.const"() {values = dense<[0.1, 3.0]> : tensor<2xbf16>} : () -> tensor<2xbf16>
  %d = "tosa.const"() {values = dense<7> : tensor<40x40xi8>} : () -> tensor<40x40xi8>
  return %a, %b, %c, %d : !image, tensor<i1>, tensor<2xbf16>, tensor<40x40xi8>
}
