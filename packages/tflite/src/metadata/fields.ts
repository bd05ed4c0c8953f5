// The positions of fields, and the values of enums and unions, in TensorFlow Lite's `metadata_schema.fbs`.

export const ABOUT_MODEL = { name: 0, description: 1, version: 2, subgraphs: 3, author: 4, license: 5 } as const;
export const ABOUT_SUBGRAPH = { inputs: 2, outputs: 3, inputProcessUnits: 5 } as const;
export const ABOUT_TENSOR = { name: 0, description: 1, content: 3, processUnits: 4, files: 6 } as const;
export const FILE = { name: 0, type: 2, locale: 3 } as const;
export const FILE_TYPE = { axisLabels: 2, valueLabels: 3, calibration: 4, vocabulary: 5 } as const;
export const CONTENT_TYPE = { features: 1, image: 2, boxes: 3, audio: 4 } as const;
export const IMAGE = { colorSpace: 0 } as const;
export const BOXES = { positions: 0, type: 1, inPixels: 2 } as const;
export const AUDIO = { sampleRate: 0, channels: 1 } as const;
export const UNIT_TYPE = {
  normalization: 1,
  calibration: 2,
  threshold: 3,
  bert: 4,
  sentencePiece: 5,
  regex: 6,
} as const;
export const NORMALIZATION = { mean: 0, std: 1 } as const;
export const CALIBRATION = { transform: 0, defaultScore: 1 } as const;
export const REGEX_TOKENIZER = { delimiter: 0 } as const;
/** The field of each tokenizer that lists its vocabulary files. */
export const TOKENIZER_FILES = { bert: 0, sentencePiece: 1, regex: 1 } as const;
