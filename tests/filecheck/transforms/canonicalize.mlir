// RUN: tosa-ext opt %s -p canonicalize,cse,dce | filecheck %s

// CHECK-LABEL: @reshapes_cancel
// CHECK-NEXT: return %x
func.func @reshapes_cancel(%x: tensor<?x6xf32>) -> tensor<?x6xf32> {
  %split = tosa.const_shape {values = dense<[-1, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %back = tosa.const_shape {values = dense<[-1, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %split : (tensor<?x6xf32>, !tosa.shape<3>) -> tensor<?x2x3xf32>
  %1 = tosa.reshape %0, %back : (tensor<?x2x3xf32>, !tosa.shape<2>) -> tensor<?x6xf32>
  %2 = tensor.cast %1 : tensor<?x6xf32> to tensor<?x6xf32>
  return %2 : tensor<?x6xf32>
}

// Equal types do not make an identity.
// CHECK-LABEL: @same_type_other_data
// CHECK: tosa.reshape
// CHECK: tosa.transpose
func.func @same_type_other_data(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %shape = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK-LABEL: @transposes_merge
// CHECK-NEXT: tosa.transpose %x {npu.note, perms = array<i32: 1, 2, 0>} : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
// CHECK-NEXT: return
func.func @transposes_merge(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0, 2>} : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %1 = tosa.transpose %0 {npu.note, perms = array<i32: 0, 2, 1>} : (tensor<3x2x4xf32>) -> tensor<3x4x2xf32>
  return %1 : tensor<3x4x2xf32>
}

// CHECK-LABEL: @open_size_is_filled_in
// CHECK: dense<[3, 2]>
func.func @open_size_is_filled_in(%x: tensor<6xf32>) -> tensor<3x2xf32> {
  %shape = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<6xf32>, !tosa.shape<2>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: @identity_resizes
// CHECK-NEXT: return %x
func.func @identity_resizes(%x: tensor<1x?x4x1xi8>) -> tensor<1x?x4x1xi8> {
  %scale = tosa.const_shape {values = dense<[2, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zeros = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %zeros, %zeros {mode = NEAREST_NEIGHBOR} : (tensor<1x?x4x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x4x1xi8>
  %1 = tosa_ext.resize %0, %scale, %zeros, %zeros {mode = NEAREST_NEIGHBOR, nearest_mode = CEIL} : (tensor<1x?x4x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x4x1xi8>
  return %1 : tensor<1x?x4x1xi8>
}

// The first moves the image by a pixel. The second makes NaN of an infinity's neighbours.
// CHECK-LABEL: @resizes_that_keep_only_the_size
// CHECK: tosa.resize {{.*}} NEAREST_NEIGHBOR
// CHECK: tosa.resize {{.*}} BILINEAR
func.func @resizes_that_keep_only_the_size(%x: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %scale = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zeros = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %back = tosa.const_shape {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %back, %back {mode = NEAREST_NEIGHBOR} : (tensor<1x4x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x1xf32>
  %1 = tosa.resize %0, %scale, %zeros, %zeros {mode = BILINEAR} : (tensor<1x4x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x1xf32>
  return %1 : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @only_pure_ops_go
// CHECK-NEXT: %[[ONCE:.*]] = tosa.exp
// CHECK-NEXT: tosa.custom %[[ONCE]], %[[ONCE]]
// CHECK-NEXT: tosa.custom %[[ONCE]], %[[ONCE]]
// CHECK-NEXT: return
func.func @only_pure_ops_go(%c: tensor<i1>, %x: tensor<f32>) {
  %0 = tosa.exp %x : (tensor<f32>) -> tensor<f32>
  %1 = tosa.exp %x : (tensor<f32>) -> tensor<f32>
  %2 = tosa.custom %0, %1 {operator_name = "log", domain_name = "npu", implementation_attrs = ""} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %3 = tosa.custom %0, %1 {operator_name = "log", domain_name = "npu", implementation_attrs = ""} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %4 = tosa.cond_if %c : tensor<i1> -> tensor<f32> {
    tosa.yield %0 : tensor<f32>
  } else {
    tosa.yield %x : tensor<f32>
  }
  return
}

// A region that used the outer constant would no longer be TOSA 1.0.
// CHECK-LABEL: @regions_keep_their_constants
// CHECK: tosa.const
// CHECK: tosa.while_loop
// CHECK-NEXT: tosa.const
func.func @regions_keep_their_constants() -> tensor<i1> {
  %0 = "tosa.const"() <{values = dense<false> : tensor<i1>}> : () -> tensor<i1>
  %1 = tosa.while_loop (%a = %0) : (tensor<i1>) -> tensor<i1> {
    %2 = "tosa.const"() <{values = dense<false> : tensor<i1>}> : () -> tensor<i1>
    tosa.yield %2 : tensor<i1>
  } do {
  ^bb0(%a: tensor<i1>):
    tosa.yield %a : tensor<i1>
  }
  return %1 : tensor<i1>
}
