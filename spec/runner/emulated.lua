-- The spec files that the suite runs a second time, on the emulator.
return {
    "spec/skeletons_spec.lua",
}
