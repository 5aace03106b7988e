// RUN: tosa-ext opt %s --infer-shapes | filecheck %s

// CHECK: @add_0({{.*}}) -> tensor<3x?x?x4xf32>
func.func @add_0(%a: tensor<?x1x?x4xf32>, %b: tensor<3x?x1x1xf32>) -> tensor<*xf32> {
  %0 = tosa.add %a, %b : (tensor<?x1x?x4xf32>, tensor<3x?x1x1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @add_1({{.*}}) -> tensor<?x4xf32>
func.func @add_1(%a: tensor<*xf32>, %b: tensor<1x4xf32>) -> tensor<*xf32> {
  %0 = tosa.add %a, %b : (tensor<*xf32>, tensor<1x4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @mul_2({{.*}}) -> tensor<*xf32>
func.func @mul_2(%a: tensor<*xf32>, %b: tensor<f32>, %c: tensor<1xi8>) -> tensor<*xf32> {
  %0 = tosa.mul %a, %b, %c : (tensor<*xf32>, tensor<f32>, tensor<1xi8>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @mul_3({{.*}}) -> tensor<2x3xi32>
func.func @mul_3(%a: tensor<2x1xi16>, %b: tensor<1x3xi16>, %c: tensor<1xi8>) -> tensor<*xi32> {
  %0 = tosa.mul %a, %b, %c : (tensor<2x1xi16>, tensor<1x3xi16>, tensor<1xi8>) -> tensor<*xi32>
  return %0 : tensor<*xi32>
}

// CHECK: @equal_4({{.*}}) -> tensor<2x?xi1>
func.func @equal_4(%a: tensor<2x1xf16>, %b: tensor<1x?xf16>) -> tensor<*xi1> {
  %0 = tosa.equal %a, %b : (tensor<2x1xf16>, tensor<1x?xf16>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}

// CHECK: @select_5({{.*}}) -> tensor<2x3x4xi8>
func.func @select_5(%a: tensor<2x1x1xi1>, %b: tensor<1x3x1xi8>, %c: tensor<1x1x4xi8>) -> tensor<*xi8> {
  %0 = tosa.select %a, %b, %c : (tensor<2x1x1xi1>, tensor<1x3x1xi8>, tensor<1x1x4xi8>) -> tensor<*xi8>
  return %0 : tensor<*xi8>
}

// CHECK: @tanh_6({{.*}}) -> tensor<?x5xbf16>
func.func @tanh_6(%a: tensor<?x5xbf16>) -> tensor<*xbf16> {
  %0 = tosa.tanh %a : (tensor<?x5xbf16>) -> tensor<*xbf16>
  return %0 : tensor<*xbf16>
}

// CHECK: @reduce_sum_7({{.*}}) -> tensor<2x1x?xf32>
func.func @reduce_sum_7(%a: tensor<2x?x?xf32>) -> tensor<*xf32> {
  %0 = tosa.reduce_sum %a {axis = 1 : i32} : (tensor<2x?x?xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @reduce_all_8({{.*}}) -> tensor<*xi1>
func.func @reduce_all_8(%a: tensor<*xi1>) -> tensor<*xi1> {
  %0 = tosa.reduce_all %a {axis = 1 : i32} : (tensor<*xi1>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}

// CHECK: @concat_9({{.*}}) -> tensor<5x4xf32>
func.func @concat_9(%a: tensor<2x?xf32>, %b: tensor<3x4xf32>) -> tensor<*xf32> {
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2x?xf32>, tensor<3x4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @concat_10({{.*}}) -> tensor<?x4xf32>
func.func @concat_10(%a: tensor<*xf32>, %b: tensor<3x4xf32>) -> tensor<*xf32> {
  %0 = tosa.concat %a, %b {axis = 0 : i32} : (tensor<*xf32>, tensor<3x4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @pad_11({{.*}}) -> tensor<?x5xf32>
func.func @pad_11(%a: tensor<?x2xf32>, %c: tensor<1xf32>) -> tensor<*xf32> {
  %s1 = tosa.const_shape {values = dense<[1, 1, 0, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.pad %a, %s1, %c : (tensor<?x2xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @pad_12({{.*}}) -> tensor<?x?xf32>
func.func @pad_12(%a: tensor<*xf32>, %c: tensor<1xf32>) -> tensor<*xf32> {
  %s1 = tosa.const_shape {values = dense<[1, 1, 0, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.pad %a, %s1, %c : (tensor<*xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @reshape_13({{.*}}) -> tensor<3x4xf32>
func.func @reshape_13(%a: tensor<2x6xf32>) -> tensor<*xf32> {
  %s1 = tosa.const_shape {values = dense<[-1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %a, %s1 : (tensor<2x6xf32>, !tosa.shape<2>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @reshape_14({{.*}}) -> tensor<f32>
func.func @reshape_14(%a: tensor<1x1xf32>) -> tensor<*xf32> {
  %s1 = tosa.const_shape {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
  %0 = tosa.reshape %a, %s1 : (tensor<1x1xf32>, !tosa.shape<0>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @reverse_15({{.*}}) -> tensor<?x3xi1>
func.func @reverse_15(%a: tensor<?x3xi1>) -> tensor<*xi1> {
  %0 = tosa.reverse %a {axis = 1 : i32} : (tensor<?x3xi1>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}

// CHECK: @slice_16({{.*}}) -> tensor<4x2x?xf32>
func.func @slice_16(%a: tensor<5x?x?xf32>) -> tensor<*xf32> {
  %s1 = tosa.const_shape {values = dense<[1, 0, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %s2 = tosa.const_shape {values = dense<[-1, 2, -1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.slice %a, %s1, %s2 : (tensor<5x?x?xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @tile_17({{.*}}) -> tensor<?x6xf32>
func.func @tile_17(%a: tensor<?x2xf32>) -> tensor<*xf32> {
  %s1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.tile %a, %s1 : (tensor<?x2xf32>, !tosa.shape<2>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @transpose_18({{.*}}) -> tensor<3x?x2xf32>
func.func @transpose_18(%a: tensor<?x2x3xf32>) -> tensor<*xf32> {
  %0 = tosa.transpose %a {perms = array<i32: 2, 0, 1>} : (tensor<?x2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @gather_19({{.*}}) -> tensor<5x?x2xf32>
func.func @gather_19(%a: tensor<?x4x2xf32>, %b: tensor<5x?xi32>) -> tensor<*xf32> {
  %0 = tosa.gather %a, %b : (tensor<?x4x2xf32>, tensor<5x?xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @scatter_20({{.*}}) -> tensor<2x4x5xf32>
func.func @scatter_20(%a: tensor<?x4x?xf32>, %b: tensor<*xi32>, %c: tensor<2x3x5xf32>) -> tensor<*xf32> {
  %0 = tosa.scatter %a, %b, %c : (tensor<?x4x?xf32>, tensor<*xi32>, tensor<2x3x5xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
