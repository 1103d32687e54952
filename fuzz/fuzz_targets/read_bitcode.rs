//! See [`bcforge_fuzz::properties::read_bitcode`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(read_bitcode, record);
