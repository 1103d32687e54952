//! See [`bcforge_fuzz::properties::compile_evergreen_kernel`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(compile_evergreen_kernel);
