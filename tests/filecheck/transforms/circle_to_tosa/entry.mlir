// RUN: tosa-ext opt %s -p 'circle-to-tosa{entry=second}' | filecheck %s

// Only the entry and what it calls are lowered and kept.
// CHECK-NOT: @main
// CHECK: func.func @second(%x: tensor<2xi8>) -> tensor<2xi8>
// CHECK: call @helper({{.*}}) : (tensor<2xi8>) -> tensor<2xi8>
// CHECK: func.func private @helper(%x: tensor<2xi8>) -> tensor<2xi8>

func.func @main() {
  circle.opaque {op_name = "CUSTOM Mystery"} : () -> ()
  return
}

func.func @second(%x: tensor<2xui8>) -> tensor<2xui8> {
  %y = call @helper(%x) : (tensor<2xui8>) -> tensor<2xui8>
  return %y : tensor<2xui8>
}

func.func private @helper(%x: tensor<2xui8>) -> tensor<2xui8> {
  return %x : tensor<2xui8>
}
