; All three thread ids are packed in one register, and of the workgroup ids only the last is used.
; block: 5 3 4

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr i8, ptr addrspace(4) %packet, i32 6
  %height = load i16, ptr addrspace(4) %field
  %own = getelementptr [3 x [20 x i32]], ptr addrspace(1) %to, i32 %z, i32 %y
  %wide = zext i16 %height to i32
  %sum = add i32 %wide, %group
  %value = add i32 %sum, %id
  store i32 %value, ptr addrspace(1) %own
  ret void
}
