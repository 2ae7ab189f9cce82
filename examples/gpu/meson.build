vulkan = dependency('vulkan', include_type: 'system', required: false)
if vulkan.found()
  gpu_example = executable('gpu', 'device.c', 'main.c',
    dependencies: [example_common, vulkan],
  )
endif
