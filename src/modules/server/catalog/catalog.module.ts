import { Module } from '@nestjs/common';
import { BuiltInCatalog } from './built-in-catalog.js';
import { CatalogController } from './catalog.controller.js';
import { CatalogService } from './catalog.service.js';
import { JsonSchemas } from './json-schemas.js';

@Module({
  controllers: [CatalogController],
  providers: [BuiltInCatalog, CatalogService, JsonSchemas],
  exports: [JsonSchemas],
})
export class CatalogModule {}
