//! AMDGPU targets, instructions and code objects.
pub mod code_object;
