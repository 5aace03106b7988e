// RUN: tosa-ext opt %s --mlir-print-op-generic | tosa-ext opt | filecheck %s

!image = tensor<1x?x2xf32>
#scale = 0x7FC00001 : f32
#named = loc("layer \22one\22")

// CHECK:      module @net attributes {tf.versions = {producer = 1 : i32}, tosa.target = #tosa.target_env<level = "8k">} {
module @net attributes {tosa.target = #tosa.target_env<level = "8k">, tf.versions = {producer = 1 : i32}} {
  // CHECK-NEXT: func.func @main(%input_1: tensor<1x?x2xf32> {tf.index = ["x"]}) -> (tensor<1x?x2xf32> {tf.out}) {
  func.func @main(%input_1: !image {tf.index = ["x"]} loc(unknown)) -> (!image {tf.out}) {
    // CHECK-NEXT: %w = "tosa.const"() <{values = dense_resource<weights> : tensor<1x1x2xf32>}>
    %w = "tosa.const"() {values = dense_resource<weights> : tensor<1x1x2xf32>} : () -> tensor<1x1x2xf32>
    // CHECK-NEXT: %sum = tosa.add %input_1, %w {my.scale = 0x7FC00001 : f32} {{.*}} loc("layer \22one\22")
    %sum = tosa.add %input_1, %w {my.scale = #scale} : (!image, tensor<1x1x2xf32>) -> !image loc(#named)
    // CHECK-NEXT: %both, %both_1 = call @twice(%sum) {{.*}} loc("later")
    %both:2 = func.call @twice(%sum) : (!image) -> (!image, !image) loc(#later)
    // CHECK-NEXT: return %both_1 : tensor<1x?x2xf32>
    func.return %both#1 : !image
  }

  func.func private @twice(%x: !image) -> (!image, !image) {
    // CHECK: circle.pseudo_const
    %0 = "Circle.pseudo_const"() {value = dense<[[true], [false]]> : tensor<2x1xi1>} : () -> tensor<2x1xi1>
    return %x, %x : !image, !image
  }

  // CHECK: func.func private @foreign(memref<4xf32>, !tf.string, tuple<i1, vector<2xf16>>) attributes {a.list = array<f32: 5.000000e-01>}
  func.func private @foreign(memref<4xf32>, !tf.string, tuple<i1, vector<2xf16>>) attributes {a.list = array<f32: 0.5>}
}
#later = loc(callsite("later"("net.py":1:2 to :9) at fused<"x">[#named]))

// CHECK: weights: "0x040000000000803F00000040"
{-#
  dialect_resources: {builtin: {weights: "0x040000000000803F00000040"}},
  external_resources: {mlir_reproducer: {pipeline: "builtin.module()", verify_each: true}}
#-}
