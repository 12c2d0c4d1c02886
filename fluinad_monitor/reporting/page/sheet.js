// The listed sentences as an Excel workbook. A CSV file cannot say that a cell is text, and a workbook can.
const SPREADSHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const PACKAGE = "http://schemas.openxmlformats.org/package/2006";
const RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const OFFICE_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const [NUMBER_STYLE, TEXT_STYLE, HEADER_STYLE] = [0, 1, 2];

/** XML cannot hold control characters, so Excel spells them as _x0007_, and that spelling needs escaping too. */
function xmlText(text) {
  const spelt = (sign) => `_x${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;
  const safe = text.replace(/_(?=x[0-9a-f]{4}_)|[\x00-\x08\x0b-\x1f\ufffe\uffff]/gi, spelt);
  return safe.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** A string becomes a cell of the type and the format "text", so it stays text even when it is edited. */
function sheetCell(value, column, row) {
  const address = `${String.fromCharCode(65 + column)}${row + 1}`;
  if (typeof value === "number") return `<c r="${address}" s="${NUMBER_STYLE}"><v>${value}</v></c>`;
  const style = row ? TEXT_STYLE : HEADER_STYLE;
  return `<c r="${address}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${xmlText(value)}</t></is></c>`;
}

/** The files of a workbook with one sheet, by their names. The first row is the header. */
function workbookParts(rows, widths) {
  const relation = (number, type, target) => `<Relationship Id="r${number}" Type="${RELATIONS}/${type}" Target="${target}"/>`;
  const relations = (...entries) => `<Relationships xmlns="${PACKAGE}/relationships">${entries.join("")}</Relationships>`;
  const typed = (part, type) => `<Override PartName="/xl/${part}.xml" ContentType="${OFFICE_TYPE}.${type}+xml"/>`;
  const style = (format, font) => `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" applyNumberFormat="1" applyFont="1" applyAlignment="1"><alignment vertical="top" wrapText="1"/></xf>`;
  const font = (weight) => `<font>${weight}<sz val="11"/><name val="Calibri"/></font>`;
  const columns = widths.map((width, place) => `<col min="${place + 1}" max="${place + 1}" width="${width}" customWidth="1"/>`);
  const cells = rows.map((values, row) => `<row r="${row + 1}">${values.map((value, column) => sheetCell(value, column, row)).join("")}</row>`);
  return {
    "[Content_Types].xml": `<Types xmlns="${PACKAGE}/content-types">
      <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
      <Default Extension="xml" ContentType="application/xml"/>
      ${typed("workbook", "sheet.main")}${typed("worksheets/sheet1", "worksheet")}${typed("styles", "styles")}</Types>`,
    "_rels/.rels": relations(relation(1, "officeDocument", "xl/workbook.xml")),
    "xl/_rels/workbook.xml.rels": relations(relation(1, "worksheet", "worksheets/sheet1.xml"), relation(2, "styles", "styles.xml")),
    "xl/workbook.xml": `<workbook xmlns="${SPREADSHEET}" xmlns:r="${RELATIONS}">
      <bookViews><workbookView/></bookViews><sheets><sheet name="Sentences" sheetId="1" r:id="r1"/></sheets></workbook>`,
    "xl/styles.xml": `<styleSheet xmlns="${SPREADSHEET}"><fonts>${font("")}${font("<b/>")}</fonts>
      <fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
      <borders><border/></borders><cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
      <cellXfs>${style(0, 0)}${style(49, 0)}${style(49, 1)}</cellXfs>
      <cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
    "xl/worksheets/sheet1.xml": `<worksheet xmlns="${SPREADSHEET}">
      <sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
      <cols>${columns.join("")}</cols><sheetData>${cells.join("")}</sheetData></worksheet>`,
  };
}

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** A ZIP archive of these XML files, without compression. */
function zipped(parts) {
  const two = (number) => [number & 255, (number >>> 8) & 255];
  const four = (number) => [...two(number), ...two(number >>> 16)];
  const [version, firstOf1980] = [two(20), [0, 0, 33, 0]];
  const files = [];
  const directory = [];
  let offset = 0;
  for (const [path, xml] of Object.entries(parts)) {
    const [name, content] = [path, `<?xml version="1.0" encoding="UTF-8"?>\n${xml}`].map((text) => new TextEncoder().encode(text));
    const sizes = [...four(content.length), ...four(content.length), ...two(name.length), ...two(0)];
    const description = [...version, ...four(0), ...firstOf1980, ...four(crc32(content)), ...sizes];
    const header = new Uint8Array([...four(0x04034b50), ...description, ...name]);
    directory.push(...four(0x02014b50), ...version, ...description, ...Array(10).fill(0), ...four(offset), ...name);
    files.push(header, content);
    offset += header.length + content.length;
  }
  const count = two(Object.keys(parts).length);
  const end = [...four(0x06054b50), ...four(0), ...count, ...count, ...four(directory.length), ...four(offset), ...two(0)];
  return new Blob([...files, new Uint8Array([...directory, ...end])], { type: `${OFFICE_TYPE}.sheet` });
}

/** Hand the reader a workbook of these rows, with an empty column for a translator's comments. */
function downloadSheet({ set, point, baseline }, rows) {
  const outputOf = ({ output }) => output ?? `(${NOT_STORED})`;
  const columns = [
    ["line", 7, (row) => row.line],
    rows.some((row) => row.source) && ["source", 50, (row) => row.source],
    rows.some((row) => row.reference) && ["reference", 50, (row) => row.reference],
    baseline !== null && [set.shortNames[baseline], 50, (row) => outputOf(row.before)],
    [set.shortNames[point], 50, outputOf],
    ["flags", 14, labelOf],
    ["what the checks found", 40, (row) => causes(row).join("; ")],
    ["risk", 7, (row) => row.scores[0]],
    ["comment", 40, () => ""],
  ].filter(Boolean);
  const table = [columns.map(([title]) => title), ...rows.map((row) => columns.map(([, , cell]) => cell(row)))];
  const href = URL.createObjectURL(zipped(workbookParts(table, columns.map(([, width]) => width))));
  element("a", [], { href, download: "sentences.xlsx" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
