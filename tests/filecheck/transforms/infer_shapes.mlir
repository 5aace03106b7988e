// RUN: tosa-ext opt %s -p infer-shapes | filecheck %s

// CHECK-LABEL: @unranked_result
// CHECK-SAME:  -> tensor<?x8x?x3xf32>
func.func @unranked_result(%x: tensor<?x4x?x3xf32>) -> tensor<*xf32> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa_ext.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<?x4x?x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// A call takes its callee's refined result.
// CHECK-LABEL: @caller
// CHECK-SAME:  -> tensor<3x2xi8>
func.func @caller(%x: tensor<2x3xi8>) -> tensor<?x?xi8> {
  %y = call @callee(%x) : (tensor<2x3xi8>) -> tensor<?x?xi8>
  return %y : tensor<?x?xi8>
}

// CHECK-LABEL: @callee(
// CHECK-SAME:  -> tensor<3x2xi8>
func.func private @callee(%x: tensor<2x3xi8>) -> tensor<?x?xi8> {
  %y = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<?x?xi8>
  return %y : tensor<?x?xi8>
}

// A call's operand must keep the type that the callee declares.
// CHECK-LABEL: @passes_on
// CHECK:       tosa.transpose {{.*}} -> tensor<?x?xi8>
func.func @passes_on(%x: tensor<2x3xi8>) {
  %y = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<?x?xi8>
  call @external(%y) : (tensor<?x?xi8>) -> ()
  return
}

func.func private @external(tensor<?x?xi8>)
