//! See [`bcforge_fuzz::properties::read_container`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(read_container);
