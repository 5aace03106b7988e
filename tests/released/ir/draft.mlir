module {
  func.func @f0(%x: tensor<2x6xi8>) -> tensor<4x3xi8> {
    %two = tosa.dim %x {axis = 0 : i32} : (tensor<2x6xi8>) -> !tosa.shape<1>
    %six = tosa.dim %x {axis = 1 : i32} : (tensor<2x6xi8>) -> !tosa.shape<1>
    %four = tosa.exp2_shape %two : (!tosa.shape<1>) -> !tosa.shape<1>
    %three = tosa.div_floor_shape %six, %two : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
    %s = tosa.concat_shape %four, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
    tosa.assert_equal_shape %s, %s {allow_broadcast = false} : (!tosa.shape<2>, !tosa.shape<2>) -> ()
    %r = tosa.reshape %x, %s : (tensor<2x6xi8>, !tosa.shape<2>) -> tensor<4x3xi8>
    return %r : tensor<4x3xi8>
  }
  func.func @f1(%v0: tensor<1x2x2x1xi8>) -> tensor<1x2x1x1xi8> {
    %v1 = tosa.const_shape  {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v2 = tosa.const_shape  {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v3 = tosa.const_shape  {values = dense<[1, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %r = tosa.max_pool2d_adaptive %v0, %v1, %v2, %v3 : (tensor<1x2x2x1xi8>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x2x1x1xi8>
    return %r : tensor<1x2x1x1xi8>
  }
  func.func @f2(%v0: tensor<1x2x2x1xi8>) -> tensor<1x2x1x1xi8> {
    %v1 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
    %v2 = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
    %v3 = tosa.const_shape  {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v4 = tosa.const_shape  {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v5 = tosa.const_shape  {values = dense<[1, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %r = tosa.avg_pool2d_adaptive %v0, %v1, %v2, %v3, %v4, %v5 {acc_type = i32} : (tensor<1x2x2x1xi8>, tensor<1xi8>, tensor<1xi8>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x2x1x1xi8>
    return %r : tensor<1x2x1x1xi8>
  }
  func.func @f3(%v0: tensor<1x5x2xi8>) -> tensor<1x4x2xi8> {
    %v1 = "tosa.const"() <{values = dense<[[3, 0]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
    %v2 = "tosa.const"() <{values = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
    %r = tosa.row_gather %v0, %v1, %v2 : (tensor<1x5x2xi8>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<1x4x2xi8>
    return %r : tensor<1x4x2xi8>
  }
  func.func @f4(%v0: tensor<2x3xf8E5M2>) -> tensor<3xi32> {
    %r = tosa.argmin %v0 {axis = 0 : i32, nan_mode = IGNORE} : (tensor<2x3xf8E5M2>) -> tensor<3xi32>
    return %r : tensor<3xi32>
  }
  func.func @f5(%v0: tensor<2x1x2x3xf32>, %v1: tensor<3x3x2xf32>) -> tensor<2x3x2x2xf32> {
    %v2 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %v3 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %r = tosa.matmul %v0, %v1, %v2, %v3 : (tensor<2x1x2x3xf32>, tensor<3x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x2x2xf32>
    return %r : tensor<2x3x2x2xf32>
  }
  func.func @f6(%x: tensor<1x2x32xf16>) -> tensor<1x2x2xf32> {
    %w = "tosa.const"() <{values = dense<"0x0B"> : tensor<1x2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN, {5.000000e-01, 4.000000e+00}>>}> : () -> tensor<1x2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>
    %h = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf16>}> : () -> tensor<1xf16>
    %z = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %r = tosa.matmul_t %x, %w, %h, %z : (tensor<1x2x32xf16>, tensor<1x2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>, tensor<1xf16>, tensor<1xf32>) -> tensor<1x2x2xf32>
    return %r : tensor<1x2x2xf32>
  }
  func.func @f7(%v0: tensor<1x1x2x1xf16>, %v1: tensor<1x1x1x1xf8E5M2>, %v2: tensor<1xf16>) -> tensor<1x1x2x1xf16> {
    %v3 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf16>}> : () -> tensor<1xf16>
    %v4 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf8E5M2>}> : () -> tensor<1xf8E5M2>
    %r = tosa.conv2d %v0, %v1, %v2, %v3, %v4 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xf16>, tensor<1x1x1x1xf8E5M2>, tensor<1xf16>, tensor<1xf16>, tensor<1xf8E5M2>) -> tensor<1x1x2x1xf16>
    return %r : tensor<1x1x2x1xf16>
  }
  func.func @f8(%v0: tensor<4xi8>) -> tensor<4xi32> {
    %r = tosa.cast %v0 {input_unsigned = true} : (tensor<4xi8>) -> tensor<4xi32>
    return %r : tensor<4xi32>
  }
  func.func @f9(%x: tensor<1x2x3xi8>, %v: tensor<1x3x2xf32>) -> tensor<1x2x2xf32> {
    %i = tosa.argmax %x {axis = 2 : i32} : (tensor<1x2x3xi8>) -> tensor<1x2xi64>
    %r = tosa.gather %v, %i : (tensor<1x3x2xf32>, tensor<1x2xi64>) -> tensor<1x2x2xf32>
    return %r : tensor<1x2x2xf32>
  }
  func.func @f10() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = tosa.const_shape  {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.add_shape %v0, %v1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f11() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = tosa.const_shape  {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.sub_shape %v0, %v1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f12() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = tosa.const_shape  {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.mul_shape %v0, %v1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f13() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = tosa.const_shape  {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.div_ceil_shape %v0, %v1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f14() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = tosa.const_shape  {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.mod_shape %v0, %v1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f15() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = tosa.const_shape  {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.max_shape %v0, %v1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f16() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = tosa.const_shape  {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.min_shape %v0, %v1 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f17() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.log2_ceil_shape %v0 : (!tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f18() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %r = tosa.log2_floor_shape %v0 : (!tosa.shape<2>) -> !tosa.shape<2>
    return
  }
  func.func @f19() {
    %v0 = tosa.const_shape  {values = dense<[7, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %v1 = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
    %v2 = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
    %r = tosa.slice_shape %v0, %v1, %v2 : (!tosa.shape<2>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<1>
    return
  }
  func.func @f20() -> tensor<2x32xf32> {
    %c = "tosa.const"() <{values = dense<"0xFD"> : tensor<2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:mxi8, {2.000000e+00, 0x7FF8000000000000}>>}> : () -> tensor<2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:mxi8>>
    %r = tosa.cast %c : (tensor<2x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:mxi8>>) -> tensor<2x32xf32>
    return %r : tensor<2x32xf32>
  }
  func.func @f21() {
    %v0 = "tosa.const"() <{values = dense<"0x01FE"> : tensor<2x!tosa.mxint8>}> : () -> tensor<2x!tosa.mxint8>
    %r = tosa.dim %v0 {axis = 0 : i32} : (tensor<2x!tosa.mxint8>) -> !tosa.shape<1>
    return
  }
  func.func @f22() {
    %v0 = "tosa.const"() <{values = dense<[1.500000e+00, -6.000000e+00]> : tensor<2xf4E2M1FN>}> : () -> tensor<2xf4E2M1FN>
    %r = tosa.dim %v0 {axis = 0 : i32} : (tensor<2xf4E2M1FN>) -> !tosa.shape<1>
    return
  }
  func.func @f23() {
    %v0 = "tosa.const"() <{values = dense<[1.250000e-01, 7.500000e+00]> : tensor<2xf6E2M3FN>}> : () -> tensor<2xf6E2M3FN>
    %r = tosa.dim %v0 {axis = 0 : i32} : (tensor<2xf6E2M3FN>) -> !tosa.shape<1>
    return
  }
  func.func @f24() {
    %v0 = "tosa.const"() <{values = dense<[2.500000e-01, 2.800000e+01]> : tensor<2xf6E3M2FN>}> : () -> tensor<2xf6E3M2FN>
    %r = tosa.dim %v0 {axis = 0 : i32} : (tensor<2xf6E3M2FN>) -> !tosa.shape<1>
    return
  }
  func.func @f25() {
    %v0 = "tosa.const"() <{values = dense<[5.000000e-01, 4.000000e+00]> : tensor<2xf8E8M0FNU>}> : () -> tensor<2xf8E8M0FNU>
    %r = tosa.dim %v0 {axis = 0 : i32} : (tensor<2xf8E8M0FNU>) -> !tosa.shape<1>
    return
  }
}
