// RUN: tosa-ext opt %s --load %S/npu.py -p npu-fuse,npu-launch | tosa-ext opt --load %S/npu.py | filecheck %s
// RUN: tosa-ext check %s --load %S/npu.py -p npu-fuse,npu-launch

// CHECK: %[[CORE:.*]] = npu.core 0
// CHECK-NEXT: %y = npu.launch on %[[CORE]] -> tensor<1x2x2x2xi8> {
// CHECK-NEXT:   npu.conv_rescale %x, %weights, %bias, %multiplier, %shift {input_zp = -3 : i32, output_zp = 5 : i32
// CHECK-NEXT:   tosa.yield
func.func @main(%x: tensor<1x4x4x1xi8>) -> (tensor<1x2x2x2xi8> {tosa_ext.name = "y"}) {
  %weights = "tosa.const"() <{values = dense<[[[[1], [2], [3]], [[4], [5], [6]], [[7], [8], [9]]],
      [[[90], [-80], [70]], [[-60], [50], [-40]], [[30], [-20], [10]]]]> : tensor<2x3x3x1xi8>}> : () -> tensor<2x3x3x1xi8>
  %bias = "tosa.const"() <{values = dense<[100, -7]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %input_zp = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %weight_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %x, %weights, %bias, %input_zp, %weight_zp
      {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x1xi8>, tensor<2x3x3x1xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x2xi32>
  %multiplier = "tosa.const"() <{values = dense<[1518500250, 1073741824]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %shift = "tosa.const"() <{values = dense<[39, 37]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %sums_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %output_zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %sums, %multiplier, %shift, %sums_zp, %output_zp
      {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<1x2x2x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x2x2x2xi8>
  return %y : tensor<1x2x2x2xi8>
}
