// RUN: tosa-ext check %s --load %S/nearest_mode.py -p lower-resize-modes,tosa-validate

// A row of 3 pixels becomes a row of 9, so the samples fall at 0, 1/4, 1/2, 3/4, 1 and so on.
func.func @main(%row: tensor<1x1x3x1xi8>) -> (tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>) {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %half_up = tosa.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  %half_down = tosa.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = ROUND_PREFER_FLOOR}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  %floor = tosa.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  %ceil = tosa.resize %row, %scale, %zero, %zero {mode = NEAREST_NEIGHBOR, nearest_mode = CEIL}
      : (tensor<1x1x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x9x1xi8>
  return %half_up, %half_down, %floor, %ceil : tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>, tensor<1x1x9x1xi8>
}
