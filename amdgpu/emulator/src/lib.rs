//! Runs AMDGPU code objects on the CPU, more strictly than hardware.
