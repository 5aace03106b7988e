// RUN: tosa-ext opt %s -p 'circle-to-tosa{entry=second}' | filecheck %s

// Only the entry and what it calls are lowered and kept.
// CHECK-NOT: @main
// CHECK: func.func @second(%x: tensor<2xi8>) -> tensor<?xi8>
// CHECK: call @helper({{.*}}) : (tensor<?xi8>) -> tensor<?xi8>
// CHECK: func.func private @helper(%x: tensor<?xi8>) -> tensor<?xi8>

func.func @main() {
  circle.opaque {op_name = "CUSTOM Mystery"} : () -> ()
  return
}

func.func @second(%x: tensor<2xui8>) -> tensor<?xui8> {
  %joined = circle.concatenation %x : (tensor<2xui8>) -> tensor<?xui8>
  %y = call @helper(%joined) : (tensor<?xui8>) -> tensor<?xui8>
  return %y : tensor<?xui8>
}

func.func private @helper(%x: tensor<?xui8>) -> tensor<?xui8> {
  return %x : tensor<?xui8>
}
