module @net attributes {tf.versions = {producer = 1 : i32}, tosa.target = #tosa.target_env<level = "8k">} {
  func.func @main(%input_1: tensor<1x?x2xf32> {tf.index = ["x"]}) -> (tensor<1x?x2xf32> {tf.out}) {
    %w = "tosa.const"() <{values = dense_resource<weights> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
    %sum = tosa.add %input_1, %w {my.scale = 0x7FC00001 : f32} : (tensor<1x?x2xf32>, tensor<1x1x2xf32>) -> tensor<1x?x2xf32> loc("layer \22one\22")
    %both, %both_1 = call @twice(%sum) : (tensor<1x?x2xf32>) -> (tensor<1x?x2xf32>, tensor<1x?x2xf32>) loc("later")
    return %both_1 : tensor<1x?x2xf32>
  }
  func.func private @twice(%x: tensor<1x?x2xf32>) -> (tensor<1x?x2xf32>, tensor<1x?x2xf32>) {
    %0 = circle.pseudo_const  {value = dense<[[true], [false]]> : tensor<2x1xi1>} : () -> tensor<2x1xi1>
    return %x, %x : tensor<1x?x2xf32>, tensor<1x?x2xf32>
  }
  func.func private @foreign(memref<4xf32>, !tf.string, tuple<i1, vector<2xf16>>) attributes {a.list = array<f32: 5.000000e-01>}
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F00000040"
    }
  }
#-}
