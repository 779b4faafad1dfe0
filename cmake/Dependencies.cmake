# Finds all that the chosen parts need, and reports everything that is missing at once.

set(pm4_missing "")

# Notes that the part that `option` builds lacks `what`, unless the condition `found` holds.
macro(pm4_require found what debian_package option)
  if(NOT ${found})
    string(APPEND pm4_missing "  ${what}: install ${debian_package}")
    if(NOT "${option}" STREQUAL "")
      string(APPEND pm4_missing ", or configure with -D${option}=OFF")
    endif()
    string(APPEND pm4_missing "\n")
  endif()
endmacro()

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
pm4_require(Python3_FOUND "Python 3.9" python3 "")
find_package(fmt 9 QUIET)
pm4_require(fmt_FOUND "fmt 9" libfmt-dev "")
find_package(Threads REQUIRED)

if(PM4_TOOLS)
  find_package(CLI11 QUIET)
  pm4_require(CLI11_FOUND CLI11 libcli11-dev PM4_TOOLS)
  find_package(ZLIB QUIET)
  pm4_require(ZLIB_FOUND zlib zlib1g-dev PM4_TOOLS)
  find_package(PkgConfig QUIET)
  pm4_require(PKG_CONFIG_FOUND pkg-config pkg-config PM4_TOOLS)
  find_library(PM4_SPIRV_TOOLS_LIBRARY NAMES libSPIRV-Tools.a SPIRV-Tools SPIRV-Tools-shared)
  find_path(PM4_SPIRV_TOOLS_INCLUDE_DIR spirv-tools/libspirv.h)
  pm4_require("PM4_SPIRV_TOOLS_LIBRARY;AND;PM4_SPIRV_TOOLS_INCLUDE_DIR" SPIRV-Tools
    "spirv-tools (and spirv-tools-dev where that exists)" PM4_TOOLS)
  find_path(PM4_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
  pm4_require(PM4_SPIRV_INCLUDE_DIR "The SPIR-V headers" spirv-headers PM4_TOOLS)
endif()

if(PM4_TOOLS AND PKG_CONFIG_FOUND)
  pkg_check_modules(PM4_ZSTD QUIET libzstd)
  pkg_check_modules(PM4_XXHASH QUIET libxxhash)
  # Static where possible: the capture library must not load its own zstd into a program that brings another.
  find_library(PM4_ZSTD_LIBRARY NAMES libzstd.a zstd HINTS ${PM4_ZSTD_LIBRARY_DIRS})
  find_library(PM4_XXHASH_LIBRARY NAMES libxxhash.a xxhash HINTS ${PM4_XXHASH_LIBRARY_DIRS})
  pm4_require(PM4_ZSTD_LIBRARY Zstandard libzstd-dev PM4_TOOLS)
  pm4_require(PM4_XXHASH_LIBRARY xxHash libxxhash-dev PM4_TOOLS)
endif()

if(PM4_CAPTURE)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(PM4_DRM QUIET IMPORTED_TARGET libdrm libdrm_amdgpu)
    pm4_require(PM4_DRM_FOUND "libdrm for amdgpu" libdrm-dev PM4_CAPTURE)
  endif()
  # The layer knows the calls of the headers that it is built with, so those of scripts/setup come first.
  set(PM4_VULKAN_HEADERS "" CACHE PATH "A prefix with include/vulkan and share/vulkan/registry/vk.xml")
  find_path(pm4_vulkan_prefix share/vulkan/registry/vk.xml NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
    PATHS ${PM4_VULKAN_HEADERS} ${PROJECT_BINARY_DIR}/drivers/vulkan ${PROJECT_SOURCE_DIR}/build/drivers/vulkan)
  if(pm4_vulkan_prefix)
    set(Vulkan_INCLUDE_DIR ${pm4_vulkan_prefix}/include)
    set(PM4_VULKAN_REGISTRY ${pm4_vulkan_prefix}/share/vulkan/registry/vk.xml)
  endif()
  find_package(Vulkan QUIET)
  pm4_require(Vulkan_FOUND "Vulkan's headers and loader" libvulkan-dev PM4_CAPTURE)
  if(Vulkan_FOUND)
    find_file(PM4_VULKAN_REGISTRY vk.xml HINTS ${Vulkan_INCLUDE_DIR}/../share/vulkan/registry
      DOC "The Vulkan registry that belongs to the Vulkan headers")
    pm4_require(PM4_VULKAN_REGISTRY "The Vulkan registry, vk.xml" libvulkan-dev PM4_CAPTURE)
  endif()
  find_package(OpenCL QUIET)
  pm4_require(OpenCL_FOUND "OpenCL's headers and loader" ocl-icd-opencl-dev PM4_CAPTURE)
  pm4_require(Vulkan_GLSLANG_VALIDATOR_EXECUTABLE "glslangValidator, for the samples" glslang-tools PM4_CAPTURE)
endif()

if(PM4_GUI)
  find_package(Qt6 6.4 QUIET COMPONENTS Widgets OPTIONAL_COMPONENTS Test)
  pm4_require(Qt6_FOUND "Qt 6.4" qt6-base-dev PM4_GUI)
endif()

if(PM4_TESTS)
  find_package(GTest QUIET CONFIG)
  pm4_require("TARGET;GTest::gmock_main" "GoogleTest and GoogleMock" libgmock-dev PM4_TESTS)
  find_package(benchmark QUIET)
  pm4_require(benchmark_FOUND "Google Benchmark" libbenchmark-dev PM4_TESTS)
  find_program(PM4_PYTEST NAMES pytest-3 pytest)
  pm4_require(PM4_PYTEST pytest python3-pytest PM4_TESTS)
endif()

if(pm4_missing)
  message(FATAL_ERROR "pm4 needs what was not found below. The packages are Debian's, and scripts/setup "
    "installs them all, or names those of your system.\n${pm4_missing}")
endif()
