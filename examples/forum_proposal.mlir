// RUN: not tosa-ext check %s --load %S/forum_proposal.py -p forum-to-onnx-modes | filecheck %s

// Each function takes a row of 3 pixels, which `check` numbers 1, 2, 3, to a row of 9.

// CHECK: ok: "round_prefer_ceil"
func.func @round_prefer_ceil(%row: tensor<1x1x3x1xf32>) -> tensor<1x1x9x1xf32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %wide = forum.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = ROUND_PREFER_CEIL}
      : (tensor<1x1x3x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xf32>
  return %wide : tensor<1x1x9x1xf32>
}

// CHECK: MISMATCH: "round_prefer_floor"
// CHECK: first op that differs: forum.resize
// CHECK-NEXT: at [0, 0, 0, 0]: expected 2.0, got 1.0
func.func @round_prefer_floor(%row: tensor<1x1x3x1xf32>) -> tensor<1x1x9x1xf32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %wide = forum.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = ROUND_PREFER_FLOOR}
      : (tensor<1x1x3x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xf32>
  return %wide : tensor<1x1x9x1xf32>
}

// CHECK: ok: "floor"
func.func @floor(%row: tensor<1x1x3x1xf32>) -> tensor<1x1x9x1xf32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %wide = forum.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x1x3x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xf32>
  return %wide : tensor<1x1x9x1xf32>
}

// CHECK: MISMATCH: "ceil"
// CHECK: first op that differs: forum.resize
// CHECK-NEXT: at [0, 0, 0, 0]: expected 2.0, got 1.0 (2 of 9
func.func @ceil(%row: tensor<1x1x3x1xf32>) -> tensor<1x1x9x1xf32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %wide = forum.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = CEIL}
      : (tensor<1x1x3x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xf32>
  return %wide : tensor<1x1x9x1xf32>
}
