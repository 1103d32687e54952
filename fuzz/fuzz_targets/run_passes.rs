//! See [`bcforge_fuzz::properties::run_passes`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(run_passes);
