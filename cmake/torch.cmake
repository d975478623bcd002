# The torch backend: a worker that Python loads, and the Python that loads it. Neither is needed to build them.
set(folder ${COLLCHECK_LIBEXEC}/torch)
file(GLOB sources CONFIGURE_DEPENDS harness/backends/torch/*.c)
add_library(cc_torch_worker MODULE ${sources})
set(exported ${PROJECT_BINARY_DIR}/torch-exports.map)
file(CONFIGURE OUTPUT ${exported} CONTENT "{ global: collcheck_serve; __sanitizer_cov_trace_*; local: *; };\n")
target_link_libraries(cc_torch_worker PRIVATE cc_worker -Wl,--version-script=${exported} -Wl,--as-needed)
set_target_properties(cc_torch_worker PROPERTIES OUTPUT_NAME collcheck-worker-torch PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
install(TARGETS cc_torch_worker DESTINATION ${folder})

collcheck_python_files(harness/backends/torch ${folder})
