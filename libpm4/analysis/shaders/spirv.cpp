#include "analysis/shaders/spirv.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace pm4 {
namespace {

using Words = std::span<const std::uint32_t>;
using Name = std::pair<std::uint32_t, std::string_view>;

// The numbers are those of the SPIR-V specification.
constexpr std::uint32_t kMagic = 0x07230203;
constexpr std::size_t kHeaderWords = 5;
constexpr std::size_t kLongestName = 256;

enum Op : std::uint16_t {
  OpName = 5,
  OpEntryPoint = 15,
  OpExecutionMode = 16,
  OpTypePointer = 32,
  OpConstant = 43,
  OpSpecConstant = 50,
  OpSpecConstantComposite = 51,
  OpFunction = 54,
  OpVariable = 59,
  OpDecorate = 71,
  OpExecutionModeId = 331,
};
enum Decoration : std::uint8_t { BuiltIn = 11, Location = 30, Binding = 33, DescriptorSet = 34 };
constexpr std::uint32_t kWorkgroupSizeBuiltIn = 25;
constexpr std::uint32_t kFunctionStorage = 7;

struct Model {
  std::uint32_t number;
  std::uint32_t stage;  ///< Its VkShaderStageFlagBits.
  std::string_view name;
};
constexpr Model kModels[] = {{0, 0x1, "Vertex"},
                             {1, 0x2, "TessellationControl"},
                             {2, 0x4, "TessellationEvaluation"},
                             {3, 0x8, "Geometry"},
                             {4, 0x10, "Fragment"},
                             {5, 0x20, "GLCompute"},
                             {5267, 0x40, "TaskNV"},
                             {5268, 0x80, "MeshNV"},
                             {5313, 0x100, "RayGenerationKHR"},
                             {5314, 0x1000, "IntersectionKHR"},
                             {5315, 0x200, "AnyHitKHR"},
                             {5316, 0x400, "ClosestHitKHR"},
                             {5317, 0x800, "MissKHR"},
                             {5318, 0x2000, "CallableKHR"},
                             {5364, 0x40, "TaskEXT"},
                             {5365, 0x80, "MeshEXT"}};

// clang-format off
constexpr Name kModes[] = {
    {0, "Invocations"}, {1, "SpacingEqual"}, {2, "SpacingFractionalEven"}, {3, "SpacingFractionalOdd"},
    {4, "VertexOrderCw"}, {5, "VertexOrderCcw"}, {6, "PixelCenterInteger"}, {7, "OriginUpperLeft"},
    {8, "OriginLowerLeft"}, {9, "EarlyFragmentTests"}, {10, "PointMode"}, {11, "Xfb"}, {12, "DepthReplacing"},
    {14, "DepthGreater"}, {15, "DepthLess"}, {16, "DepthUnchanged"}, {17, "LocalSize"}, {19, "InputPoints"},
    {20, "InputLines"}, {21, "InputLinesAdjacency"}, {22, "Triangles"}, {23, "InputTrianglesAdjacency"},
    {24, "Quads"}, {25, "Isolines"}, {26, "OutputVertices"}, {27, "OutputPoints"}, {28, "OutputLineStrip"},
    {29, "OutputTriangleStrip"}, {38, "LocalSizeId"}, {4421, "SubgroupUniformControlFlowKHR"},
    {4446, "PostDepthCoverage"}, {4459, "DenormPreserve"}, {4460, "DenormFlushToZero"},
    {4461, "SignedZeroInfNanPreserve"}, {4462, "RoundingModeRTE"}, {4463, "RoundingModeRTZ"},
    {5027, "StencilRefReplacingEXT"}, {5269, "OutputLinesEXT"}, {5270, "OutputPrimitivesEXT"},
    {5298, "OutputTrianglesEXT"}, {5366, "PixelInterlockOrderedEXT"}, {5367, "PixelInterlockUnorderedEXT"},
    {5368, "SampleInterlockOrderedEXT"}, {5369, "SampleInterlockUnorderedEXT"}};
constexpr Name kStorageClasses[] = {
    {0, "UniformConstant"}, {1, "Input"}, {2, "Uniform"}, {3, "Output"}, {4, "Workgroup"}, {6, "Private"},
    {9, "PushConstant"}, {11, "Image"}, {12, "StorageBuffer"}, {5328, "CallableDataKHR"},
    {5329, "IncomingCallableDataKHR"}, {5338, "RayPayloadKHR"}, {5339, "HitAttributeKHR"},
    {5342, "IncomingRayPayloadKHR"}, {5343, "ShaderRecordBufferKHR"}, {5349, "PhysicalStorageBuffer"},
    {5402, "TaskPayloadWorkgroupEXT"}};
// clang-format on

std::string name_in(std::span<const Name> names, std::uint32_t number, std::string_view kind) {
  const auto found = std::ranges::find(names, number, &Name::first);
  return found != names.end() ? std::string{found->second}
                              : std::string{kind} + '(' + std::to_string(number) + ')';
}

std::string_view text_of(Words words) {
  const std::string_view bytes{reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  return bytes.substr(0, bytes.find('\0'));
}

/// What the module says of one id.
struct Facts {
  std::string_view name;
  SpirvVariable decorations;
  std::optional<std::uint32_t> pointee;
  std::optional<std::uint32_t> constant;
  bool is_specialized = false;
  bool is_workgroup_size = false;
};

/// Ids are keys of a map, so the module's own bound on them need not be trusted.
class Reader {
 public:
  Reader(std::string_view entry_point, std::uint32_t stage) : entry_name_(entry_point), stage_(stage) {}

  void read(std::uint32_t opcode, Words operands) {
    if (operands.size() < 2) return;
    switch (opcode) {
      case OpName: ids_[operands[0]].name = text_of(operands.subspan(1)).substr(0, kLongestName); return;
      case OpEntryPoint: return read_entry_point(operands);
      case OpExecutionMode:
      case OpExecutionModeId:
        if (operands[0] == entry_) modes_.emplace_back(operands.subspan(1), opcode == OpExecutionModeId);
        return;
      case OpFunction:
        if (!ids_[operands[1]].name.empty()) module.functions.emplace_back(ids_[operands[1]].name);
        return;
      default:
        if (operands.size() > 2) read_declaration(opcode, operands);
    }
  }

  /// A mode comes before the constants that it names.
  void add_modes() {
    for (const auto& [operands, are_ids] : modes_) {
      std::string& text = module.execution_modes.emplace_back(name_in(kModes, operands[0], "ExecutionMode"));
      for (const std::uint32_t operand : operands.subspan(1)) {
        const std::optional<std::uint32_t> value = are_ids ? ids_[operand].constant : operand;
        text += ' ';
        text += value ? std::to_string(*value) : "?";
        if (are_ids && ids_[operand].is_specialized) module.has_specialized_size = true;
      }
    }
  }

  SpirvModule module;

 private:
  void read_entry_point(Words operands) {
    const auto* const model = std::ranges::find(kModels, operands[0], &Model::number);
    if (model == std::end(kModels) || model->stage != stage_ || text_of(operands.subspan(2)) != entry_name_)
      return;
    entry_ = operands[1];
    module.execution_model = model->name;
  }

  void read_declaration(std::uint32_t opcode, Words operands) {
    switch (opcode) {
      case OpDecorate: return decorate(ids_[operands[0]], operands[1], operands[2]);
      case OpTypePointer: ids_[operands[0]].pointee = operands[2]; return;
      case OpConstant:
      case OpSpecConstant:
        ids_[operands[1]].constant = operands[2];
        ids_[operands[1]].is_specialized = opcode == OpSpecConstant;
        return;
      case OpSpecConstantComposite:
        if (ids_[operands[1]].is_workgroup_size) module.has_specialized_size = true;
        return;
      case OpVariable:
        if (operands[2] != kFunctionStorage) add_variable(ids_[operands[0]], ids_[operands[1]], operands[2]);
        return;
      default: return;
    }
  }

  static void decorate(Facts& id, std::uint32_t decoration, std::uint32_t value) {
    if (decoration == DescriptorSet) id.decorations.set = value;
    if (decoration == Binding) id.decorations.binding = value;
    if (decoration == Location) id.decorations.location = value;
    if (decoration == BuiltIn) id.is_workgroup_size = value == kWorkgroupSizeBuiltIn;
  }

  void add_variable(const Facts& type, const Facts& id, std::uint32_t storage) {
    SpirvVariable& variable = module.variables.emplace_back(id.decorations);
    variable.name = id.name.empty() && type.pointee ? ids_[*type.pointee].name : id.name;
    variable.storage_class = name_in(kStorageClasses, storage, "StorageClass");
  }

  std::string_view entry_name_;
  std::uint32_t stage_;
  std::optional<std::uint32_t> entry_;
  std::map<std::uint32_t, Facts> ids_;
  std::vector<std::pair<Words, bool>> modes_;
};

}  // namespace

SpirvModule read_spirv(Words words, std::string_view entry_point, std::uint32_t stage) {
  if (words.size() < kHeaderWords || words[0] != kMagic) {
    return {.words = words.size(), .damage = "it does not start with a SPIR-V header"};
  }
  Reader reader{entry_point, stage};
  reader.module.words = words.size();
  reader.module.version = std::to_string(words[1] >> 16 & 0xff) + '.' + std::to_string(words[1] >> 8 & 0xff);
  for (std::size_t at = kHeaderWords; at < words.size();) {
    const std::size_t size = words[at] >> 16;
    if (size == 0 || size > words.size() - at) {
      reader.module.damage = "the instruction at word " + std::to_string(at) + " has an impossible length";
      break;
    }
    reader.read(words[at] & 0xffff, words.subspan(at + 1, size - 1));
    at += size;
  }
  reader.add_modes();
  return std::move(reader.module);
}

}  // namespace pm4
