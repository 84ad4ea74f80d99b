import type { PageQuery } from '../../protocol/common.js';
import { Int, Optional, Text } from '../../validation/fields.js';

export class Paging implements PageQuery {
  @Optional() @Int() limit?: number;
  @Optional() @Text(200) cursor?: string;
}
