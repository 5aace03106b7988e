// RUN: tosa-ext opt %s -p circle-to-tosa --split-input-file --verify-diagnostics | filecheck %s

// TFLite floors, and the batch stays dynamic.
// CHECK-LABEL: @plain
// CHECK-NEXT:  dense<[2, 1, 2, 1]>
// CHECK-NEXT:  dense<0>
// CHECK-NEXT:  dense<1>
// CHECK-NEXT:  tosa_ext.resize {{.*}} nearest_mode = FLOOR} {{.*}} -> tensor<?x8x8x3xf32>
func.func @plain(%x: tensor<?x4x4x3xf32>) -> tensor<?x8x8x3xf32> {
  %size = "circle.pseudo_const"() {value = dense<8> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = circle.resize_nearest_neighbor %x, %size : (tensor<?x4x4x3xf32>, tensor<2xi32>) -> tensor<?x8x8x3xf32>
  return %y : tensor<?x8x8x3xf32>
}

// With align_corners it rounds half up.
// CHECK-LABEL: @corners
// CHECK-NEXT:  dense<[7, 3, 7, 3]>
// CHECK:       tosa_ext.resize {{.*}} nearest_mode = ROUND_PREFER_CEIL}
func.func @corners(%x: tensor<1x4x4x3xi8>) -> tensor<1x8x8x3xi8> {
  %size = "circle.pseudo_const"() {value = dense<8> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = circle.resize_nearest_neighbor %x, %size {align_corners = true}
      : (tensor<1x4x4x3xi8>, tensor<2xi32>) -> tensor<1x8x8x3xi8>
  return %y : tensor<1x8x8x3xi8>
}

// In float32, 11 * (26/22) falls just short of 13. No mode says that, so the solver finds a plain resize.
// CHECK-LABEL: @off_the_line
// CHECK-NOT:   tosa_ext
// CHECK:       tosa.resize
// CHECK-NEXT:  return
func.func @off_the_line(%x: tensor<1x26x1x1xf32>) -> tensor<1x22x1x1xf32> {
  %size = "circle.pseudo_const"() {value = dense<[22, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = circle.resize_nearest_neighbor %x, %size : (tensor<1x26x1x1xf32>, tensor<2xi32>) -> tensor<1x22x1x1xf32>
  return %y : tensor<1x22x1x1xf32>
}

// -----

func.func @dynamic_height(%x: tensor<1x?x4x3xf32>) -> tensor<1x8x8x3xf32> {
  %size = "circle.pseudo_const"() {value = dense<8> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{--input-shape}}
  %y = circle.resize_nearest_neighbor %x, %size : (tensor<1x?x4x3xf32>, tensor<2xi32>) -> tensor<1x8x8x3xf32>
  return %y : tensor<1x8x8x3xf32>
}
