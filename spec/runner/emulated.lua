-- The spec files that the suite runs a second time, on the emulator.
return {
    "spec/binned_gather_spec.lua",
    "spec/compile/indices_spec.lua",
    "spec/compile/traps_spec.lua",
    "spec/launches_spec.lua",
    "spec/library/trigonometry_spec.lua",
    "spec/random_programs_spec.lua",
    "spec/raw/threads_spec.lua",
    "spec/skeletons_spec.lua",
    "spec/scan_spec.lua",
    "spec/sort_spec.lua",
}
