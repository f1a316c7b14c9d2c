; Buffer resources that differ between lanes, some only in their size, are read in an arm.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %odd = trunc i32 %id to i1
  br i1 %odd, label %arm, label %end
arm:
  %start = and i32 %x, 3
  %base = getelementptr i32, ptr addrspace(1) %in, i32 %start
  %bit = and i32 %x, 16
  %size = zext i32 %bit to i64
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 %size, i32 822243328)
  %offset = and i32 %id, 12
  %value = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %sum = add i32 %value, %offset
  store i32 %sum, ptr addrspace(1) %to
  br label %end
end:
  ret void
}
