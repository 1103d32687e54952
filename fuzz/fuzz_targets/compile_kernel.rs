//! See [`bcforge_fuzz::properties::compile_kernel`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(compile_kernel);
