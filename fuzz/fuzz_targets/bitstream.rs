//! See [`bcforge_fuzz::properties::bitstream`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(bitstream);
