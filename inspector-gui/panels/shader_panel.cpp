// The shaders of the draw or dispatch at the selection, one stage at a time.

#include <QHeaderView>
#include <QLabel>
#include <QSplitter>
#include <QTabBar>

#include "analysis/sync/sync.hpp"
#include "inspector-gui/frame/text.hpp"
#include "inspector-gui/panels/cell_views.hpp"
#include "inspector-gui/panels/page.hpp"
#include "inspector-gui/panels/panels.hpp"
#include "inspector-gui/panels/stateful_panel.hpp"
#include "report/indirect_text.hpp"
#include "report/resources/api_state_view.hpp"
#include "report/shaders/kernel_run_view.hpp"
#include "report/shaders/kernel_view.hpp"
#include "report/shaders/shader_view.hpp"
#include "report/view/search.hpp"

namespace pm4::gui {
namespace {

struct StageTab {
  QString name;
  Page page;
  QString mix;
  std::shared_ptr<const Disassembly> code;
};

struct Inspection {
  std::optional<PacketId> work;
  std::vector<StageTab> tabs;  ///< Empty if the work is that which is shown already.
};

ThemeColor color_of_style(Style style) {
  if (style == Style::Dim || style == Style::Register) return &Theme::dim;
  if (style == Style::Warning) return &Theme::warning;
  return style == Style::Error ? &Theme::error : &Theme::text;
}

Cell cell_of_span(const ShaderLine::Span& span) {
  const QString text = user_text(span.text);
  if (span.packet) return link_cell(text, link_to(*span.packet));
  if (span.call) return link_cell(text, link_to_call(*span.call));
  return {.text = text,
          .color = span.detail.empty() ? color_of_style(span.style) : &Theme::memory,
          .face = span.style == Style::Heading ? Cell::Face::Bold : Cell::Face::Plain,
          .tip = to_qt(span.detail)};
}

void add_lines(Page& page, const ShaderLines& lines) {
  // Laying out more would hold up the window.
  constexpr std::size_t kMostLines = 150;
  for (const ShaderLine& line : std::span{lines}.first(std::min(lines.size(), kMostLines))) {
    line.depth == 0 && !page.lines().empty() ? page.paragraph({})
                                             : page.line({}, static_cast<int>(line.depth));
    for (const ShaderLine::Span& span : line.spans) {
      page.append(cell_of_span(span));
      if (span.width != 0 && !span.text.empty()) page.append({"  "});
    }
  }
  if (lines.size() > kMostLines)
    page.line(
        {dim_cell("and " + count_text(lines.size() - kMostLines, "more line") + "; pm4 shaders lists them")},
        1);
}

Page shader_page(const Trace& trace, const Work& work, const BoundShader& bound) {
  Page page;
  ShaderLines lines(1);
  add_origin(lines[0], work.origin);
  if (work.grid) lines.push_back(ShaderLine::row("grid", describe(*work.grid, work.indirect)));
  if (!work.grid && work.indirect) lines.push_back(ShaderLine::row("size", describe(*work.indirect)));
  add_shader(lines, bound.shader);
  add_lines(page, std::exchange(lines, {}));
  if (const std::optional<Occupancy>& fit = bound.shader.occupancy) {
    const qsizetype used = std::min(fit->waves, fit->wave_slots);
    page.line({{QString{used, u'■'}, &Theme::good}, dim_cell(QString{fit->wave_slots - used, u'□'})}, 1);
  }
  if (work.kernel) add_kernel_run(lines, *work.kernel);
  add_lines(page, std::exchange(lines, {}));
  add_inputs(lines, bound);
  add_lines(page, std::exchange(lines, {}));
  add_compile_chain(lines, trace, work);
  add_submit_chain(lines, work);
  add_lines(page, std::exchange(lines, {}));
  if (!work.pipeline) return page;
  add_pipeline(lines, *work.pipeline, "pipeline");
  for (const PipelineSource::Module& module : work.pipeline->modules) {
    if (std::ranges::count(bound.sources, module.stage) != 0) add_module(lines, module, true);
  }
  add_lines(page, lines);
  return page;
}

StageTab tab_of(const QString& name, Page page, const Shader& shader) {
  auto code = std::make_shared<const Disassembly>(disassemble_shader(shader));
  const QString mix = user_text(describe_mix(*code));
  if (code->instructions.empty()) page.paragraph({dim_cell(mix)});
  return {name, std::move(page), mix, code};
}

std::vector<StageTab> tabs_of(const Document& document, const StateIndex& state, PacketId id,
                              const SubmissionSync* sync) {
  const Session& session = *document.session;
  const std::shared_ptr<const Contents> contents =
      sync != nullptr ? sync->contents : session.trace().contents(id.submission);
  const CallMapping made = sync != nullptr ? CallMapping{} : CallMapping{session, id.submission, contents};
  const Row row = document.index.packet(id);
  const RegisterState registers = state.state_at(id);
  WorkInspector inspector{session, id.submission, *contents, sync != nullptr ? sync->mapping : made};
  Work work = inspector.inspect(row.step(), registers);
  KernelBudget budget;
  work.kernel = inspector.kernel_at(row.step(), registers, budget);
  std::vector<StageTab> tabs;
  for (const BoundShader& bound : work.shaders) {
    QString name = to_qt(name_of(bound.shader.stage));
    const Page page = shader_page(session.trace(), work, bound);
    QStringList sources;
    for (const std::string& source : bound.sources) sources.push_back(to_qt(source));
    tabs.push_back(
        tab_of(sources.isEmpty() ? name : name + " (" + sources.join(", ") + ')', page, bound.shader));
    for (const Shader& part : bound.parts) tabs.push_back(tab_of(name + " part (inferred)", page, part));
  }
  if (!tabs.empty() && !work.origin.is_dispatch) {
    ShaderLines lines(1);
    add_origin(lines[0], work.origin);
    inspector.find_accesses(work, row.step(), registers);
    add_api_state(lines, api_state_of(session, row.step(), registers, work));
    tabs.push_back({"Draw", {}, "", std::make_shared<const Disassembly>()});
    add_lines(tabs.back().page, lines);
  }
  if (!tabs.empty()) return tabs;
  ShaderLines lines{{}, {0, {{"The input does not have the registers that name its shaders.", Style::Dim}}}};
  add_origin(lines[0], work.origin);
  tabs.push_back({"No shader", {}, "", std::make_shared<const Disassembly>()});
  add_lines(tabs[0].page, lines);
  return tabs;
}

ThemeColor color_of(InstructionClass kind) {
  switch (kind) {
    case InstructionClass::Scalar: return &Theme::registers;
    case InstructionClass::VectorMemory:
    case InstructionClass::ScalarMemory:
    case InstructionClass::Lds: return &Theme::memory;
    case InstructionClass::Branch: return &Theme::control;
    case InstructionClass::Export: return &Theme::draw;
    case InstructionClass::Wait: return &Theme::sync;
    case InstructionClass::Unknown: return &Theme::error;
    default: return &Theme::text;
  }
}

std::vector<Cell> row_of(const Instruction& instruction) {
  const auto offset = [](Bytes bytes) {
    return text_of([&](Output& out) { out.hex_digits(bytes.count, 4); });
  };
  const QString target = instruction.target ? "  ; to " + offset(*instruction.target) : "";
  return {{offset(instruction.offset), &Theme::dim, Cell::Face::Fixed},
          {user_text(instruction.text) + target, color_of(instruction.kind), Cell::Face::Fixed}};
}

class ShaderPanel : public StatefulPanel {
 public:
  ShaderPanel(Workspace& workspace, std::shared_ptr<SharedState> state)
      : StatefulPanel(workspace, "shader", "Shader", std::move(state)),
        stages_(new QTabBar),
        page_(new PageView{workspace, "shader-page"}),
        mix_(plain_label()),
        code_(new CellTable{"shader-code", {"Offset", "Instruction"}}) {
    stages_->setObjectName("shader-stages");
    stages_->setExpanding(false);
    stages_->setDrawBase(false);
    mix_->setMargin(4);
    code_->setSelectionMode(QAbstractItemView::ContiguousSelection);
    code_->horizontalHeader()->hide();
    code_->setColumnWidth(0, QFontMetrics{fixed_font()}.horizontalAdvance("000000") + 6);
    auto* splitter = new QSplitter{Qt::Vertical};
    splitter->addWidget(page_);
    splitter->addWidget(stack_of({mix_, code_}));
    splitter->setSizes({380, 240});
    splitter->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    splitter->setFocusProxy(page_);
    set_content(stack_of({stages_, splitter}));
    connect(stages_, &QTabBar::currentChanged, this, [this] { show_stage(); });
  }

 private:
  void clear() override {
    StatefulPanel::clear();
    work_.reset();
  }

  void show_packet(PacketId id, const std::shared_ptr<const StateIndex>& index) override {
    request(
        "Inspecting shaders",
        [id, index, shown = work_, sync = workspace().analysis(id.submission)](const Document& open) {
          Inspection found{work_near(open.index, id)};
          if (found.work && found.work != shown) found.tabs = tabs_of(open, *index, *found.work, sync.get());
          return found;
        },
        [this, id](Inspection found) {
          work_ = found.work;
          if (!work_)
            return show_message(
                QString{"Submission %1 has no draw and no dispatch, so no shader runs."}.arg(id.submission));
          if (!found.tabs.empty()) set_tabs(std::move(found.tabs));
          page_->mark(selection());
          show_content();
        });
  }

  /// The stage that was in front stays there.
  void set_tabs(std::vector<StageTab> tabs) {
    const QString front = stages_->tabText(stages_->currentIndex()).left(2);
    tabs_ = std::move(tabs);
    {
      const QSignalBlocker quiet{stages_};
      while (stages_->count() > 0) stages_->removeTab(0);
      for (const StageTab& tab : tabs_) stages_->addTab(menu_text(tab.name));
      const auto same =
          std::ranges::find_if(tabs_, [&](const StageTab& tab) { return tab.name.startsWith(front); });
      if (same != tabs_.end()) stages_->setCurrentIndex(static_cast<int>(same - tabs_.begin()));
    }
    // A hidden tab bar does not tell its layout that it has tabs now.
    stages_->updateGeometry();
    show_stage();
  }

  void show_stage() {
    const StageTab& tab = tabs_.at(static_cast<std::size_t>(stages_->currentIndex()));
    page_->set_page(tab.page);
    mix_->setText(tab.mix);
    code_->parentWidget()->setVisible(!tab.code->instructions.empty());
    code_->cells().set_rows(tab.code->instructions.size(),
                            [code = tab.code](std::size_t row) { return row_of(code->instructions[row]); });
  }

  QTabBar* stages_;
  PageView* page_;
  QLabel* mix_;
  CellTable* code_;
  std::optional<PacketId> work_;
  std::vector<StageTab> tabs_;
};

}  // namespace

Panel* create_shader_panel(Workspace& workspace, std::shared_ptr<SharedState> state) {
  return new ShaderPanel{workspace, std::move(state)};
}

}  // namespace pm4::gui
