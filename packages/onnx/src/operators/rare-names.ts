/** The operators that `rare.ts` has rows for. */
export const RARE_NAMES = `RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer com.microsoft.Tokenizer AffineGrid
  Col2Im DeformConv GridSample MaxRoiPool RoiAlign NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss
  ai.onnx.ml.ArrayFeatureExtractor ai.onnx.ml.Binarizer ai.onnx.ml.CategoryMapper ai.onnx.ml.FeatureVectorizer
  ai.onnx.ml.Imputer ai.onnx.ml.LabelEncoder ai.onnx.ml.Normalizer ai.onnx.ml.OneHotEncoder ai.onnx.ml.Scaler
  ai.onnx.ml.ZipMap ai.onnx.ml.LinearClassifier ai.onnx.ml.LinearRegressor ai.onnx.ml.SVMClassifier
  ai.onnx.ml.SVMRegressor ai.onnx.ml.TreeEnsemble ai.onnx.ml.TreeEnsembleClassifier
  ai.onnx.ml.TreeEnsembleRegressor`;
