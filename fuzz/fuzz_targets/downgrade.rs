//! See [`bcforge_fuzz::properties::downgrade`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(downgrade);
