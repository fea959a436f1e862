import {
  type Alias,
  type CellSymbol,
  type Chunk,
  type DataContents,
  type DataSymbol,
  isDefined,
  type Module,
  type ModuleSymbol,
  type ObjectCode,
  type ObjectDescriptor,
  type SectionKind,
} from '@muster/core-ir';

const DEFAULT_ALIGN = 8;
const LITERAL_PREFIX = '.Lliteral.';
const NO_BYTES = new Uint8Array(0);

function sectionOf(symbol: DataSymbol, { bytes, addresses }: DataContents): SectionKind {
  if (symbol.readOnly) return addresses.every((address) => address.relative) ? 'rodata' : 'relro';
  const isZero = addresses.length === 0 && bytes.every((byte) => byte === 0);
  return isZero && symbol.sectionName === undefined ? 'bss' : 'data';
}

function dataChunk(symbol: DataSymbol, contents: DataContents, object: ObjectDescriptor): Chunk {
  const { name, sectionName, linkage, visibility, size } = symbol;
  const section = sectionOf(symbol, contents);
  const bytes = section === 'bss' ? NO_BYTES : new Uint8Array(size);
  if (section !== 'bss') bytes.set(contents.bytes);
  const relocations = contents.addresses.map(({ offset, symbol: target, addend, relative }) => {
    return {
      offset,
      kind: relative ? object.relativeRelocation : object.pointerRelocation,
      symbol: target.name,
      addend,
    };
  });
  return {
    name,
    section,
    sectionName,
    linkage,
    visibility,
    align: symbol.align || DEFAULT_ALIGN,
    size,
    bytes,
    relocations,
  };
}

function cellChunk(module: Module, symbol: CellSymbol): Chunk {
  const { name, linkage, visibility, type } = symbol;
  const align = Math.max(symbol.align, module.layout.align(type));
  // Even an empty cell needs an address of its own.
  const size = Math.max(module.layout.size(type), 1);
  return { name, section: 'bss', linkage, visibility, align, size, bytes: NO_BYTES, relocations: [] };
}

export function isLiteral(symbol: ModuleSymbol): symbol is DataSymbol & { contents: DataContents } {
  return symbol.kind === 'data' && symbol.linkage === 'private' && symbol.name.startsWith(LITERAL_PREFIX);
}

/** Literals go last, by size and contents, so the order in which functions were compiled does not show. */
function symbolsInOrder(module: Module): ModuleSymbol[] {
  const symbols = [...module.liveSymbols()];
  const literals = symbols.filter(isLiteral).sort((a, b) => b.size - a.size || (a.name < b.name ? -1 : 1));
  return [...symbols.filter((symbol) => !isLiteral(symbol)), ...literals];
}

/** All of a module's object code but its functions. */
export function emitData(module: Module, object: ObjectDescriptor): Omit<ObjectCode, 'functions'> {
  const data: Chunk[] = [];
  const aliases: Alias[] = [];
  const weakImports: string[] = [];
  for (const symbol of symbolsInOrder(module)) {
    const { name, linkage, visibility } = symbol;
    if (symbol.kind === 'cell') data.push(cellChunk(module, symbol));
    if (symbol.kind === 'data' && symbol.contents) data.push(dataChunk(symbol, symbol.contents, object));
    if (symbol.kind === 'alias')
      aliases.push({ name, linkage, visibility, target: symbol.target.name, offset: symbol.offset });
    if (linkage === 'weak' && !isDefined(symbol)) weakImports.push(name);
  }
  return { data, aliases, weakImports };
}

/** A read-only datum with these bytes, shared by the whole module. */
export function literalSymbol(module: Module, bytes: Uint8Array): DataSymbol {
  const name = LITERAL_PREFIX + Buffer.from(bytes).toString('hex');
  const known = module.find(name);
  if (known) return known as DataSymbol;
  const symbol = module.addData(
    name,
    bytes.length,
    { bytes, addresses: [] },
    { linkage: 'private', align: bytes.length },
  );
  symbol.readOnly = true;
  return symbol;
}
