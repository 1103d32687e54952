//! AMDGPU targets, instructions and code objects.
